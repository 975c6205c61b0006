#include "harness/config/config_script.h"

#include "harness/config/references.h"
#include "harness/config/schema.h"
#include "harness/config/vendor_variables.h"
#include "launchers/container.h"
#include "launchers/launcher.h"
#include "support/error.h"

namespace mlbench {
namespace {

constexpr const char* kEndMark = "MLBENCH_SOURCED";

struct Outcome {
  Environment before;
  Environment after;
  Captured process;

  bool has(const std::string& name, const std::string& value) const {
    return after.contains(name) && after.at(name) == value;
  }
  bool changed(const std::string& name) const {
    return after.contains(name) && (!before.contains(name) || before.at(name) != after.at(name));
  }
};

Environment given_variables(const Settings& asked) {
  Environment given = vendor_environment(asked);
  for (const VendorVariable& variable : vendor_variables()) {
    if (variable.set_by_config_script) given.erase(variable.name);
  }
  for (const std::string& key : asked.keys_in("env")) given[key.substr(4)] = asked.text(key);
  return given;
}

Outcome source(const Path& script, Environment environment, const Environment& given) {
  constexpr Seconds kTimeout(120);
  Strings names = {fmt::format("{}=1", kEndMark)};
  for (const VendorVariable& variable : vendor_variables()) {
    names.emplace_back(variable.name);
    // A leftover of another script, sourced in the user's shell, is not this one's choice.
    if (variable.set_by_config_script) environment.erase(variable.name);
  }
  for (const auto& [name, value] : given) environment[name] = value;
  // The status of `source` is only that of the script's last line, so syntax is checked apart.
  const std::string program = fmt::format(
      "exec 9>&1 >/dev/null; \"$BASH\" -n {0} || exit; trap 'command -p env -0 >&9' EXIT\n"
      "source {0}; set +x; export {1}",
      shell_quote(script.string()), join(names, " "));
  Outcome outcome{.before = environment};
  outcome.process = capture({.argv = {"/bin/bash", "-c", program, script.parent_path() / "bash"},
                             .environment = environment,
                             .folder = script.parent_path()},
                            kTimeout);
  for (const std::string_view entry : split(outcome.process.output, '\0')) {
    const size_t equals = entry.find('=');
    const std::string name(entry.substr(0, equals));
    if (equals == entry.npos || contains({"_", "PWD", "OLDPWD", "SHLVL"}, name)) continue;
    outcome.after[name] = entry.substr(equals + 1);
  }
  return outcome;
}

std::string key_for(const std::string& name) {
  // As a plain variable it would give every trial one seed, and not the one on record.
  if (name == "SEED") return "seed";
  for (const VendorVariable& variable : vendor_variables()) {
    if (name == variable.name) return variable.key;
  }
  return "env." + name;
}

/// A relative path means what it meant to the script, which ran in its own folder.
std::string anchored(const std::string& key, const std::string& value, const Path& script) {
  const ValueType type = find_key(key)->type;
  const bool is_path =
      type == ValueType::kPath || (type == ValueType::kImage && !is_registry_image(value));
  return is_path && !value.starts_with("~/") ? (script.parent_path() / value).string() : value;
}

}  // namespace

SourcedScript source_config_script(const Settings& asked) {
  const Path script = asked.text("config_script");
  const Environment given = given_variables(asked);
  Outcome real = source(script, without_job_variables(current_environment()), given);
  if (real.after.erase(kEndMark) == 0) {
    throw InputError("the config_script {} stopped early ({})\n{}", script.string(),
                     real.process.status.describe(), trim(real.process.errors));
  }
  // What comes out the same without the caller's environment and home holds nothing of them.
  const Outcome bare = source(script, {{"PATH", "/usr/bin:/bin"}, {"HOME", "/nonexistent"}}, given);

  SourcedScript sourced{.environment = real.after,
                        .complaints = std::string(trim(real.process.errors))};
  for (const auto& [name, value] : real.after) {
    const std::string key = key_for(name);
    const bool is_plain = key.starts_with("env.");
    if (name.starts_with("BASH_FUNC_") || !(real.changed(name) || bare.changed(name))) continue;
    if (is_plain && (!bare.has(name, value) || !is_utf8(value) || names_a_secret(name))) {
      sourced.unstored.push_back(name);
    } else if (is_plain || !value.empty()) {
      const Origin origin{is_plain ? script.string() : name + " of " + script.string()};
      const std::string text = is_plain ? value : anchored(key, value, script);
      sourced.settings.set(key, {{escape_references(text)}, false, origin});
    }
  }
  return sourced;
}

const Strings& secret_words() {
  static const Strings kWords = {"token",    "key",    "apikey", "secret",
                                 "password", "passwd", "jwt",    "credentials"};
  return kWords;
}

bool names_a_secret(const std::string& name) {
  const std::string lower = to_lower(name);
  return contains(secret_words(), split(lower, '_').back());
}

}  // namespace mlbench
