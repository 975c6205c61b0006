#include "workloads/dlrm/prepare/spool.h"

#include <algorithm>

#include "workloads/dlrm/prepare/copy_words.h"
#include "workloads/dlrm/prepare/progress.h"
#include "workloads/dlrm/prepare/renumber.h"

namespace mlbench::dlrm::prepare {
namespace {

/// A file of ids has groups of this many samples, and within a group one column after another.
constexpr int64_t kGroupRows = 1 << 16;

int64_t place_of_id(int64_t row, int column) {
  return (row / kGroupRows * kIdColumns + column) * kGroupRows + row % kGroupRows;
}

/// Labels and dense features, for each input.
Path fronts_file(const Workspace& workspace, size_t input) {
  return spool_folder(workspace) / ("fronts_" + std::to_string(input));
}

/// Ids as written, for each input.
Path ids_file(const Workspace& workspace, size_t input) {
  return spool_folder(workspace) / ("ids_" + std::to_string(input));
}

/// Their numbers, for each column.
Path numbers_file(const Workspace& workspace, int column) {
  return spool_folder(workspace) / ("numbers_" + std::to_string(column));
}

void write_ids(const WorkFile& file, int64_t first, const ParsedText& parsed) {
  for (int64_t done = 0; done < parsed.rows();) {
    const int64_t count = std::min(parsed.rows() - done, kGroupRows - (first + done) % kGroupRows);
    for (int column = 0; column < kIdColumns; ++column) {
      file.write(place_of_id(first + done, column), parsed.ids(column).subspan(done, count));
    }
    done += count;
  }
}

IdStream column_of(const Workspace& workspace, const std::vector<TextCursor>& inputs, int column,
                   Progress& progress) {
  return [&, column](const auto& consume) {
    std::vector<uint32_t> group(kGroupRows);
    for (size_t input = 0; input < inputs.size(); ++input) {
      const WorkFile file(ids_file(workspace, input));
      for (int64_t first = 0; first < inputs[input].rows; first += kGroupRows) {
        const auto ids = std::span(group).first(std::min(kGroupRows, inputs[input].rows - first));
        file.read(place_of_id(first, column), ids);
        consume(ids);
        progress.add(std::ssize(ids));
      }
    }
  };
}

/// The samples of one input.
class SpooledSamples : public Dataset {
 public:
  SpooledSamples(const Path& fronts, std::shared_ptr<const std::vector<WorkFile>> columns,
                 int64_t rows_before, int64_t rows)
      : Dataset(boundless_tables(), rows),
        fronts_(fronts),
        columns_(std::move(columns)),
        rows_before_(rows_before) {}

  const int32_t* read(int64_t first, int count, std::byte* buffer) const override {
    const size_t rows = count;
    const size_t stride = rows | 16;  // Columns a power of two apart would share cache lines' sets.
    const auto scratch = std::make_unique_for_overwrite<int32_t[]>(stride * kCriteoWords);
    int32_t* numbers = scratch.get();
    int32_t* fronts = numbers + stride * kIdColumns;
    fronts_.read(first * kFirstIdWord, std::span(fronts, rows * kFirstIdWord));
    for (size_t column = 0; column < kIdColumns; ++column) {
      (*columns_)[column].read(rows_before_ + first, std::span(numbers + column * stride, rows));
    }
    auto* records = reinterpret_cast<int32_t*>(buffer);
    for (size_t row = 0; row < rows; ++row) {
      copy_words(fronts + row * kFirstIdWord, kFirstIdWord, records + row * kCriteoWords);
      int32_t* ids = records + row * kCriteoWords + kFirstIdWord;
      for (size_t column = 0; column < kIdColumns; ++column) {
        ids[column] = numbers[column * stride + row] + kFirstIdNumber;
      }
    }
    return records;
  }

 private:
  WorkFile fronts_;
  std::shared_ptr<const std::vector<WorkFile>> columns_;
  int64_t rows_before_;
};

}  // namespace

void parse_into_spool(TextScan& text, Workspace& workspace) {
  if (!workspace.state().distinct_ids.empty()) return;
  fs::create_directories(spool_folder(workspace));
  std::vector<WorkFile> fronts;
  std::vector<WorkFile> ids;
  for (size_t input = 0; input < text.files(); ++input) {
    fronts.emplace_back(fronts_file(workspace, input));
    ids.emplace_back(ids_file(workspace, input));
  }
  workspace.update([&](Checkpoint& state) { state.texts.resize(text.files()); });
  const std::vector<TextCursor> cursors = workspace.state().texts;
  text.run(cursors, workspace.budget(),
           [&](size_t input, const ParsedText& parsed, const TextCursor& after) {
             const int64_t first = after.rows - parsed.rows();
             fronts[input].write(first * kFirstIdWord, parsed.fronts());
             write_ids(ids[input], first, parsed);
             workspace.update([&](Checkpoint& state) { state.texts[input] = after; });
           });
  workspace.update([](Checkpoint& state) { state.distinct_ids.resize(kIdColumns); });
}

void renumber_spool(Workspace& workspace) {
  const Checkpoint before = workspace.state();
  int64_t rows = 0;
  std::vector<Path> useless;
  for (const TextCursor& input : before.texts) {
    rows += input.rows;
    useless.push_back(ids_file(workspace, useless.size()));
  }
  const int64_t left = std::count(before.distinct_ids.begin(), before.distinct_ids.end(), 0);
  Progress progress("Renumbering", rows * kIdColumns, "ids", rows * (kIdColumns - left));

  Budget budget = workspace.budget();
  budget.threads = std::min(budget.threads, kIdColumns);
  parallel_for(budget.threads, kIdColumns, [&](int64_t index, int /*thread*/) {
    const auto column = static_cast<int>(index);
    if (before.distinct_ids[column] != 0) return;
    const Path file = numbers_file(workspace, column);
    const int64_t distinct =
        renumber(column_of(workspace, before.texts, column, progress), rows, WorkFile(file),
                 file.string() + ".spill", budget.per_thread(1) * 7 / 8);
    workspace.update([&](Checkpoint& state) { state.distinct_ids[column] = distinct; });
  });
  workspace.update([](Checkpoint& /*state*/) {}, useless);
  workspace.free_space();
}

SharedDataset open_spool(const Workspace& workspace) {
  fs::create_directories(spool_folder(workspace));
  const auto columns = std::make_shared<std::vector<WorkFile>>();
  for (int column = 0; column < kIdColumns; ++column) {
    columns->emplace_back(numbers_file(workspace, column));
  }
  std::vector<SharedDataset> inputs;
  int64_t rows_before = 0;
  for (const TextCursor& input : workspace.state().texts) {
    inputs.push_back(std::make_shared<SpooledSamples>(fronts_file(workspace, inputs.size()),
                                                      columns, rows_before, input.rows));
    rows_before += input.rows;
  }
  return concatenation_of(inputs);
}

Path spool_folder(const Workspace& workspace) { return workspace.scratch("spool"); }

}  // namespace mlbench::dlrm::prepare
