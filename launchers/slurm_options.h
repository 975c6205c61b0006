#pragma once

// A job's settings as sbatch spells them, and sbatch's options as a user wrote them.

#include "launchers/launcher.h"

namespace mlbench {

/// What the settings ask of Slurm, as "--name=value", less the user's further options.
Strings resource_options(const LaunchSettings& settings);

Strings sbatch_command(const LaunchSettings& settings, const JobRequest& request);

/// "afterany:1:2", or empty.
std::string dependency_of(const JobRequest& request);

/// Slurm expands `%` in an output path, unless the path has a backslash: then it only unescapes.
std::string literal_output_path(const std::string& path);

/// The text after `#SBATCH` of each line that sbatch would heed: those before the first command.
Strings directives_in(std::string_view script);

/// The words of such lines, without comments and quotes.
Strings directive_words(const Strings& directives);

/// The last value of an option, spelled "--name=V", "--name V", "-lV" or "-l V".
std::optional<std::string> find_option(const Strings& words, std::string_view name,
                                       std::string_view letter = "");

/// The first option that would make a job other than the one job that we can follow; else empty.
std::string unsupported_option(const Strings& words);

}  // namespace mlbench
