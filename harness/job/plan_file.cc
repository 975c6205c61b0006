#include "harness/job/plan_file.h"

#include "support/json.h"

namespace mlbench {
namespace {

constexpr int kFormat = 1;

Plan decode_plan(const Json& json, const Path& file) {
  Plan plan{.group = json.at("group"),
            .benchmark = json.at("benchmark"),
            .system = json.at("system"),
            .user = json.at("user"),
            .version = json.at("version"),
            .submitted_ms = json.at("submitted_ms"),
            .tags = json.at("tags"),
            .position = json.value("position", 0),
            .group_size = json.value("group_size", 0),
            .swept = json.value("swept", Strings()),
            .max_running = json.value("max_running", 0)};
  Settings settings;
  for (const auto& [key, entry] : json.at("settings").items()) {
    const Json& value = entry.at("value");
    Setting setting{.is_list = value.is_array(), .origin = {entry.at("origin")}};
    if (value.is_array()) setting.items = value;
    if (value.is_string()) setting.items = {value.get<std::string>()};
    settings.set(key, std::move(setting));
  }
  try {
    plan.set_settings(std::move(settings));
  } catch (const InputError& error) {
    throw InputError("{} is damaged: {}", file.string(), error.what());
  }
  return plan;
}

}  // namespace

Json plan_json(const Plan& plan) {
  Json settings = Json::object();
  for (const auto& [key, setting] : plan.settings.all()) {
    Json value = setting.items;
    if (!setting.is_list) value = setting.items.empty() ? Json() : Json(setting.text());
    settings[key] = {{"value", value}, {"origin", setting.origin.describe()}};
  }
  return {{"format", kFormat},
          {"version", plan.version},
          {"group", plan.group},
          {"benchmark", plan.benchmark},
          {"system", plan.system},
          {"user", plan.user},
          {"submitted_ms", plan.submitted_ms},
          {"tags", plan.tags},
          {"position", plan.position},
          {"group_size", plan.group_size},
          {"swept", plan.swept},
          {"max_running", plan.max_running},
          {"settings", settings}};
}

std::string plan_to_json(const Plan& plan) { return to_indented_text(plan_json(plan)); }

Plan read_plan_file(const Path& file) {
  return decode_json_file(file, [&](const Json& json) {
    if (const int format = json.at("format"); format > kFormat) {
      throw InputError(
          "{} has format version {}, but this mlbench knows only up to {}; use a newer one",
          file.parent_path().string(), format, kFormat);
    }
    return decode_plan(json, file);
  });
}

std::string telemetry_yaml(const Plan& plan) {
  std::string yaml;
  for (const auto& [key, setting] : plan.settings.all()) {
    if (!key.starts_with("telemetry.")) continue;
    const Json value = setting.is_list ? Json(setting.items) : Json(setting.text());
    yaml += fmt::format("{}: {}\n", key, to_one_line(value));
  }
  return yaml;
}

}  // namespace mlbench
