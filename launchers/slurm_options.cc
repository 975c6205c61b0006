#include "launchers/slurm_options.h"

#include <fmt/core.h>

#include <utility>

namespace mlbench {
namespace {

Strings words_of_user(const SlurmSettings& slurm) {
  Strings words = directive_words(slurm.directives);
  append(words, slurm.sbatch_options);
  return words;
}

}  // namespace

Strings resource_options(const LaunchSettings& settings) {
  const SlurmSettings& slurm = settings.slurm;
  Strings options;
  const auto add = [&](std::string_view name, const auto& value) {
    const std::string text = fmt::format("{}", value);
    if (!text.empty()) options.push_back(fmt::format("--{}={}", name, text));
  };
  add("nodes", settings.nodes);
  if (slurm.request_tasks) add("ntasks-per-node", settings.ranks_per_node);
  if (slurm.request_tasks && settings.cpus_per_rank) add("cpus-per-task", *settings.cpus_per_rank);
  // Slurm refuses a job that asks for GPUs in two ways.
  const Strings theirs = words_of_user(slurm);
  const bool they_ask = find_option(theirs, "gres").value_or("").find("gpu") != std::string::npos ||
                        find_option(theirs, "gpus", "G") || find_option(theirs, "gpus-per-node") ||
                        find_option(theirs, "gpus-per-task");
  if (slurm.request_gpus && settings.gpus_per_node > 0 && !they_ask) {
    add("gpus-per-node", settings.gpus_per_node);
  }
  if (settings.time_limit_minutes) add("time", *settings.time_limit_minutes);
  add("account", slurm.account);
  add("partition", slurm.partition);
  add("qos", slurm.qos);
  add("reservation", slurm.reservation);
  add("constraint", slurm.constraint);
  add("nodelist", slurm.nodelist);
  add("exclude", slurm.exclude);
  if (slurm.exclusive) options.emplace_back("--exclusive");
  if (slurm.outlives_nodes) options.emplace_back("--no-kill");
  return options;
}

Strings sbatch_command(const LaunchSettings& settings, const JobRequest& request) {
  Strings command = {"sbatch"};
  append(command, resource_options(settings));
  append(command, settings.slurm.sbatch_options);
  // The last of two options wins, and we must be able to find the job and its log.
  const std::string output = literal_output_path(request.output);
  append(command, {"--parsable", "--job-name=" + request.name, "--chdir=" + request.folder.string(),
                   "--output=" + output, "--error=" + output, "--open-mode=append"});
  if (request.held) command.emplace_back("--hold");
  if (!request.after.empty()) {
    const auto theirs = find_option(words_of_user(settings.slurm), "dependency", "d");
    command.push_back("--dependency=" + (theirs ? *theirs + ',' : "") + dependency_of(request));
  }
  command.push_back(request.script);
  return command;
}

std::string dependency_of(const JobRequest& request) {
  std::string dependency = request.after.empty() ? "" : "afterany";
  for (const JobHandle& job : request.after) dependency += ':' + job.id;
  return dependency;
}

std::string literal_output_path(const std::string& path) {
  if (path.find('\\') != std::string::npos) return replace_all(path, "\\", "\\\\");
  return replace_all(path, "%", "%%");
}

Strings directives_in(std::string_view script) {
  constexpr std::string_view kMark = "#SBATCH";
  Strings directives;
  for (const std::string_view line : split(script, '\n')) {
    if (line.starts_with(kMark)) directives.emplace_back(trim(line.substr(kMark.size())));
    if (!trim(line).empty() && !trim(line).starts_with('#')) break;
  }
  return directives;
}

Strings directive_words(const Strings& directives) {
  Strings words;
  for (const std::string& line : directives) {
    std::string word;
    char quote = 0;
    for (const char c : line) {
      if (quote == 0 && c == '#') break;
      if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
        quote = quote == 0 ? c : '\0';
      } else if (quote != 0 || (c != ' ' && c != '\t')) {
        word += c;
      } else if (!word.empty()) {
        words.push_back(std::exchange(word, ""));
      }
    }
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

std::optional<std::string> find_option(const Strings& words, std::string_view name,
                                       std::string_view letter) {
  const std::string long_form = fmt::format("--{}", name);
  const std::string short_form = letter.empty() ? long_form : fmt::format("-{}", letter);
  std::optional<std::string> value;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == long_form || words[i] == short_form) {
      value = i + 1 < words.size() ? words[i + 1] : "";
    } else if (words[i].starts_with(long_form + '=')) {
      value = words[i].substr(long_form.size() + 1);
    } else if (!letter.empty() && words[i].starts_with(short_form)) {
      value = words[i].substr(short_form.size());
    }
  }
  return value;
}

std::string unsupported_option(const Strings& words) {
  const std::pair<const char*, const char*> options[] = {
      {"array", "a"}, {"clusters", "M"}, {"wait", "W"}, {"wrap", ""}, {"test-only", ""}};
  for (const auto& [name, letter] : options) {
    if (find_option(words, name, letter)) return fmt::format("--{}", name);
  }
  return "";
}

}  // namespace mlbench
