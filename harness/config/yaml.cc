#include "harness/config/yaml.h"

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
constexpr int kDeepest = 64;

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
    return line.find("${") != line.npos ? "; inside [...] or {...}, put \"${...}\" in quotes" : "";
  }

  YamlNode convert(const YAML::Node& node, int depth) {
    YamlNode result{.origin = at(node.Mark())};
    if (++values_ > kMostValues || depth > kDeepest) {
      fail_at(result.origin, fmt::format("aliases or nesting go beyond {} values or {} levels",
                                         kMostValues, kDeepest));
    }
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
};

}  // namespace

const YamlNode* YamlNode::find(std::string_view name) const {
  const auto found = std::find_if(children.begin(), children.end(),
                                  [&](const YamlNode& child) { return child.key == name; });
  return found != children.end() ? &*found : nullptr;
}

YamlNode load_yaml(const Path& path) {
  if (fs::is_regular_file(path) && fs::file_size(path) > kLargestFile) {
    throw InputError("{} is over 1 MiB, too large for a configuration file", path.string());
  }
  return Converter(read_file(path), {path.string(), 1, 1}, false).run();
}

YamlNode parse_yaml(const std::string& text, const Origin& origin) {
  return Converter(text, origin, true).run();
}

}  // namespace mlbench
