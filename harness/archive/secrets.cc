#include "harness/archive/secrets.h"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "harness/config/config_script.h"

namespace mlbench::archiving {
namespace {

/// Each group is a secret. None takes in a double quote or half of an escape of JSON's.
const RE2& named_secret() {
  static const RE2 kPattern = [] {
    const std::string lower = "(?:" + join(secret_words(), "|") + ')';
    std::string upper = lower;
    std::transform(upper.begin(), upper.end(), upper.begin(), ::toupper);
    const std::string value = R"re((?:"([^",}\]\\\n][^"\\\n]*)"|'([^'"\\\n]+)')re"
                              R"re(|(?:'\\''|\\")([^'"\\\n]+)|([^\s'"\\]+)))re";
    const Strings forms = {R"((?:\b|_))" + upper + '=' + value,
                           R"(--(?:\w+[-_])*)" + lower + "[= ]" + value,
                           R"(--(?:\w+[-_])*)" + lower + R"re(",\s*"((?:[^"\\]|\\.)+)")re",
                           R"re("(?:env|params)\.(?:[^"]*_)?(?i:)re" + lower +
                               R"re()": \{\s*"value": "((?:[^"\\]|\\.)+)")re",
                           R"re(://[^\s/:@"\\]*:([^\s/@"\\]+)@)re",
                           R"re(Bearer ([\w.~+/*=-]{16,}))re",
                           R"re(\b(?:hf_|gh[pousr]_|nvapi-|glpat-)([[:alnum:]*]{8}[\w*-]{12,}))re"};
    return RE2(join(forms, "|"), RE2::Latin1);
  }();
  return kPattern;
}

std::vector<std::string_view> named_secrets_in(std::string_view text) {
  std::vector<std::string_view> secrets;
  std::vector<re2::StringPiece> groups(1 + named_secret().NumberOfCapturingGroups());
  for (size_t at = 0; named_secret().Match({text.data(), text.size()}, at, text.size(),
                                           RE2::UNANCHORED, groups.data(), std::ssize(groups));
       at = groups[0].data() + groups[0].size() - text.data()) {
    for (size_t i = 1; i < groups.size(); ++i) {
      if (!groups[i].empty()) secrets.emplace_back(groups[i].data(), groups[i].size());
    }
  }
  return secrets;
}

bool has_only(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

}  // namespace

void SecretMask::learn_from(const Environment& environment) {
  for (const auto& [name, value] : environment) {
    if (names_a_secret(name)) learn(value);
  }
}

void SecretMask::learn_from(std::string_view text) {
  for (const std::string_view secret : named_secrets_in(text)) learn(secret);
}

void SecretMask::learn(std::string_view value) {
  // These would be found in places that have nothing to do with the secret.
  constexpr size_t kShortest = 6;
  if (value.size() < kShortest || value.starts_with('/') || value.starts_with('$') ||
      has_only(value, "0123456789.*")) {
    return;
  }
  values_.emplace(value);
}

int64_t SecretMask::apply(std::string& text, bool is_json) const {
  int64_t count = 0;
  const auto mask = [&](size_t at, size_t size) {
    if (!has_only(std::string_view(text).substr(at, size), "*")) ++count;
    std::fill_n(text.data() + at, size, '*');
  };
  for (const std::string& value : values_) {
    if (is_json && value.size() < 24 && has_only(value, "abcdefghijklmnopqrstuvwxyz_.")) continue;
    for (size_t at = 0; (at = text.find(value, at)) != text.npos; at += value.size()) {
      mask(at, value.size());
    }
  }
  for (const std::string_view secret : named_secrets_in(text)) {
    mask(secret.data() - text.data(), secret.size());
  }
  return count;
}

}  // namespace mlbench::archiving
