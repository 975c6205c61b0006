#include "workloads/dlrm/data/open.h"

#include "support/error.h"
#include "workloads/dlrm/data/criteo_text.h"
#include "workloads/dlrm/data/raw_file.h"

namespace mlbench::dlrm {

OpenedData open_data(const Path& train, const Path& eval, const std::vector<Table>& tables) {
  std::vector<Path> files = {train};
  if (!eval.empty()) files.push_back(eval);
  for (const Path& file : files) {
    if (fs::is_other(file))
      throw InputError("{} is a pipe or device, but data are read more than once", file.string());
  }
  const bool text = looks_like_text(files.front());
  if (looks_like_text(files.back()) != text) {
    throw InputError("of {} and {}, one is text and the other is not", train.string(),
                     eval.string());
  }

  std::vector<std::unique_ptr<Dataset>> sets;
  if (text) {
    std::vector<int> hot;
    for (const Table& table : tables) hot.push_back(table.hot);
    sets = load_criteo_text(files, hot);
  } else {
    for (const Path& file : files) sets.push_back(open_raw_file(file, tables));
  }
  OpenedData data;
  data.format = text ? "Criteo text" : "HugeCTR raw";
  data.train = std::move(sets.front());
  if (sets.size() > 1) data.eval = std::move(sets.back());
  return data;
}

}  // namespace mlbench::dlrm
