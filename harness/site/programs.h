#pragma once

// Asking the site's programs what they can do.

#include "support/process.h"

namespace mlbench::site {

/// What starts a message of the doctor's own, among those of srun and MPI.
inline constexpr std::string_view kOurError = "mlbench-probe: error: ";
inline constexpr std::string_view kLoaderError = "error while loading shared libraries: ";

struct Answer {
  bool ok = false;
  std::string output;
  std::string errors;  ///< Also why it could not be asked.

  /// The line that best says what went wrong.
  std::string cause() const;
};

bool is_installed(const std::string& program);

/// Never throws: a program that is absent or hangs has failed.
Answer ask(const Command& command, Seconds patience = Seconds(30));
Answer ask(const Strings& argv);

/// Why Slurm's commands are of no use here, or nothing. They would take a minute to say so.
std::optional<std::string> slurm_obstacle();
/// What `srun --mpi=` takes.
Strings slurm_mpi_plugins();
bool has_pyxis();

}  // namespace mlbench::site
