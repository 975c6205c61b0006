#include "harness/config/yaml.h"

#include <unistd.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "support/error.h"
#include "support/text.h"

namespace mlbench {
namespace {

using Kind = YamlNode::Kind;

constexpr size_t kLargestFile = size_t{1} << 20;
constexpr int kMostValues = 100'000;
constexpr size_t kMostText = size_t{16} << 20;
constexpr int kDeepest = 64;

/// What is wrong with a line that was meant as "key: value", or nothing.
std::string_view slip_in(std::string_view line) {
  if (line.find("\u00a0") != line.npos)
    return "it has a no-break space, as text pasted from a web page may";
  const size_t colon = line.find(':');
  const bool crowded = colon < line.size() - 1 && line.find_first_of(" \t\r", colon) != colon + 1;
  return !line.empty() && crowded && line.find(": ") == line.npos ? "put a space after the colon"
                                                                  : "";
}

/// A pipe or device has no size to ask for.
std::string read_within_limit(const Path& path) {
  const File file = File::open_to_read(path);
  std::string text(kLargestFile + 1, '\0');
  size_t size = 0;
  while (const ssize_t count = read(file.descriptor(), text.data() + size, text.size() - size)) {
    if (count < 0 && errno != EINTR)
      throw InputError("cannot read {}: {}", path.string(), errno_text());
    size += std::max<ssize_t>(count, 0);
    if (size > kLargestFile)
      throw InputError("{} is over 1 MiB, too large for a configuration file", path.string());
  }
  text.resize(size);
  return text;
}

class Converter {
 public:
  /// `text` is what was parsed. With `fixed`, every value has that one origin.
  Converter(const std::string& text, Origin origin, bool fixed)
      : text_(text), origin_(std::move(origin)), fixed_(fixed) {}

  YamlNode run() {
    try {
      std::vector<YAML::Node> documents = YAML::LoadAll(text_);
      std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
      if (documents.size() > 1)
        fail_at(at(documents[1].Mark()), "a second document; use one a file");
      return documents.empty() ? YamlNode{.origin = origin_} : convert(documents[0], 0);
    } catch (const YAML::DeepRecursion& error) {
      fail_beyond_limits(at(error.mark));
    } catch (const YAML::Exception& error) {
      fail_at(at(error.mark), fmt::format("bad YAML: {}{}", error.msg, hint(error.mark)));
    }
  }

 private:
  Origin at(const YAML::Mark& mark) const {
    if (fixed_ || mark.is_null()) return origin_;
    return {origin_.source, mark.line + 1, mark.column + 1};
  }

  /// The usual causes behind yaml-cpp's terse messages.
  std::string hint(const YAML::Mark& mark) const {
    const auto lines = split(text_, '\n');
    const std::string_view line =
        static_cast<size_t>(mark.line) < lines.size() ? lines[mark.line] : "";
    if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != line.npos) {
      return "; indent with spaces, not tabs";
    }
    if (line.find("${") != line.npos) return "; inside [...] or {...}, put \"${...}\" in quotes";
    // A key that runs into its value is noticed only on the line after it.
    for (size_t index = std::max(mark.line - 1, 0);
         index <= static_cast<size_t>(mark.line) && index < lines.size(); ++index) {
      const std::string_view slip =
          trim(lines[index]).starts_with('#') ? "" : slip_in(lines[index]);
      if (!slip.empty()) return fmt::format("; in line {}, {}", index + 1, slip);
    }
    return "";
  }

  [[noreturn]] static void fail_beyond_limits(const Origin& origin) {
    fail_at(origin, fmt::format("aliases or nesting go beyond {} values, {} levels or {} MiB",
                                kMostValues, kDeepest, kMostText >> 20));
  }

  YamlNode convert(const YAML::Node& node, int depth) {
    YamlNode result{.origin = at(node.Mark())};
    if (node.IsScalar()) bytes_ += node.Scalar().size();
    if (++values_ > kMostValues || depth > kDeepest || bytes_ > kMostText)
      fail_beyond_limits(result.origin);
    if (node.IsScalar()) {
      result.kind = Kind::kScalar;
      result.text = node.Scalar();
    } else if (node.IsSequence()) {
      result.kind = Kind::kList;
      for (const YAML::Node& item : node) result.children.push_back(convert(item, depth + 1));
    } else if (node.IsMap()) {
      result.kind = Kind::kMap;
      result.children = members_of(node, depth);
    }
    return result;
  }

  std::vector<YamlNode> members_of(const YAML::Node& map, int depth) {
    std::vector<YamlNode> members;
    std::vector<YamlNode> merged;
    std::set<std::string> keys;
    for (const auto& entry : map) {
      YamlNode member = convert(entry.second, depth + 1);
      member.origin = at(entry.first.Mark());
      if (!entry.first.IsScalar()) fail_at(member.origin, "a key must be plain text");
      member.key = entry.first.Scalar();
      bytes_ += member.key.size();
      if (const std::string_view slip = slip_in(member.key);
          !slip.empty() && member.kind == Kind::kEmpty) {
        fail_at(member.origin, fmt::format("'{}' is no key with a value: {}", member.key, slip));
      }
      if (member.key == "<<" && member.kind == Kind::kList) {
        merged.insert(merged.end(), member.children.begin(), member.children.end());
      } else if (member.key == "<<") {
        merged.push_back(std::move(member));
      } else if (keys.insert(member.key).second) {
        members.push_back(std::move(member));
      } else {
        fail_at(member.origin, fmt::format("the key '{}' appears twice", member.key));
      }
    }
    for (YamlNode& source : merged) {
      if (source.kind != Kind::kMap) fail_at(source.origin, "'<<' takes maps to merge");
      for (YamlNode& member : source.children) {
        if (keys.insert(member.key).second) members.push_back(std::move(member));
      }
    }
    return members;
  }

  const std::string& text_;
  Origin origin_;
  bool fixed_;
  int values_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

const YamlNode* YamlNode::find(std::string_view name) const {
  const auto found = std::find_if(children.begin(), children.end(),
                                  [&](const YamlNode& child) { return child.key == name; });
  return found != children.end() ? &*found : nullptr;
}

YamlNode load_yaml(const Path& path) {
  std::string text = read_within_limit(path);
  // YAML lets a lone CR end a line, but yaml-cpp does not.
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  return Converter(text, {path.string(), 1, 1}, false).run();
}

YamlNode parse_yaml(const std::string& text, const Origin& origin) {
  return Converter(text, origin, true).run();
}

}  // namespace mlbench
