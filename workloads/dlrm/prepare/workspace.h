#pragma once

#include <functional>
#include <mutex>

#include "support/clock.h"
#include "workloads/dlrm/data/source.h"
#include "workloads/dlrm/prepare/budget.h"
#include "workloads/dlrm/prepare/checkpoint.h"

namespace mlbench::dlrm::prepare {

struct OutputSettings {
  Path folder;
  DataFormat format = DataFormat::kHugectr;
  Budget budget;
  bool overwrite = false;
  bool skip_space_check = false;
  double checkpoint_seconds = 30;
};

/// The folder, within the output's, that holds all that is unfinished: work files, the output so
/// far, and a checkpoint from which the same command carries on. One process has it at a time.
class Workspace {
 public:
  /// Takes up what an earlier run of the recipe left. Throws InputError if another's is there.
  Workspace(const OutputSettings& settings, const Recipe& recipe);

  const Budget& budget() const { return settings_.budget; }
  Path scratch(const std::string& name) const { return root_ / "scratch" / name; }
  Path output_folder() const { return root_ / "output"; }

  /// Throws InputError unless the disk has room for work files and output of this size in all.
  void require_space(int64_t bytes) const;

  /// Not while other threads update it.
  const Checkpoint& state() const { return state_; }

  /// From any thread, notes work whose results are written, and the files that it has made useless.
  /// Now and then, this saves the checkpoint.
  void update(const std::function<void(Checkpoint&)>& change,
              const std::vector<Path>& useless = {});

  /// Useless files stay while the saved checkpoint needs them. This makes sure that they are gone.
  void free_space();

  /// Makes the work so far outlast even a crash of the host.
  void save();
  /// Whether there is a checkpoint that a later run would take up.
  bool saved() const { return saved_; }

  void remove();

 private:
  void take_up_earlier_work();
  void remove_useless();

  OutputSettings settings_;
  Path root_;
  File lock_;
  Checkpoint state_;
  std::mutex mutex_;
  bool saved_ = false;
  Stopwatch since_saved_;
  std::vector<Path> useless_;
};

}  // namespace mlbench::dlrm::prepare
