#include "workloads/dlrm/data/open.h"

#include <algorithm>

#include "support/error.h"
#include "support/memory.h"
#include "support/units.h"
#include "workloads/dlrm/data/bags.h"
#include "workloads/dlrm/data/criteo.h"
#include "workloads/dlrm/data/criteo_text.h"
#include "workloads/dlrm/data/find_source.h"
#include "workloads/dlrm/data/open_binary.h"

namespace mlbench::dlrm {
namespace {

std::vector<SharedDataset> load_text(DataSource& source, const std::vector<Table>& tables,
                                     int64_t memory_bytes) {
  std::vector<Path> files;
  for (const SourcePart& part : source.parts) files.push_back(part.path);
  std::vector<SharedDataset> parts;
  for (auto& loaded : load_criteo_text(files, bag_sizes(tables), memory_bytes)) {
    source.parts[parts.size()].rows = loaded->samples();
    parts.push_back(std::move(loaded));
  }
  return parts;
}

SharedDataset with_bags_drawn(SharedDataset data, const std::vector<Table>& model, const Path& path,
                              int64_t memory_bytes) {
  std::vector<Table> tables = data->tables();
  for (size_t index = 0; index < tables.size(); ++index) tables[index].hot = model[index].hot;
  const std::vector<int64_t> rows = rows_in_use(*data, tables);
  if (const int64_t bytes = Bags::bytes_for(tables, rows); bytes > memory_bytes) {
    throw InputError(
        "{} is one-hot, and to expand it for this model each rank would hold {}, but may have {}; "
        "expand it once with 'mlbench data convert --format hugectr'",
        path.string(), format_bytes(bytes), format_bytes(memory_bytes));
  }
  return expansion_of(std::move(data), std::make_shared<const Bags>(tables, rows));
}

/// Gives the data the model's ids a sample, and says so in `format`.
SharedDataset adapted(SharedDataset data, const std::vector<Table>& model, const Path& path,
                      int64_t memory_bytes, std::string& format) {
  const std::vector<Table>& stored = data->tables();
  if (stored.size() != model.size()) {
    throw InputError("{} has {} tables, but the model has {}", path.string(), stored.size(),
                     model.size());
  }
  if (bag_sizes(stored) == bag_sizes(model)) return data;
  if (!has_bags(model)) {
    format += ", each bag's first id";
    return first_ids_of(std::move(data));
  }
  if (!has_bags(stored)) {
    format += ", expanded to bags";
    return with_bags_drawn(std::move(data), model, path, memory_bytes);
  }
  const auto differs = std::mismatch(stored.begin(), stored.end(), model.begin(),
                                     [](const Table& a, const Table& b) { return a.hot == b.hot; });
  throw InputError(
      "{} has {} ids a sample in table {}, but the model has {}; set params.multi_hot to match, or "
      "draw other bags with 'mlbench data convert --multi-hot'",
      path.string(), differs.first->hot, differs.first - stored.begin(), differs.second->hot);
}

}  // namespace

OpenedData open_data(const Path& train, const Path& eval, const std::vector<Table>& tables,
                     int ranks_on_host) {
  // The other half is left to the model.
  const int64_t memory_bytes =
      usable_memory_bytes().value_or(INT64_MAX) / 2 / std::max(ranks_on_host, 1);
  DataSource source = gather_sources({train}, eval);
  std::erase_if(source.parts, [](const SourcePart& part) { return part.role == SplitRole::kTest; });
  OpenedData data{.format = std::string(title_of(source.format)), .synthetic = source.synthetic};

  SharedDataset all =
      concatenation_of(source.format == DataFormat::kText ? load_text(source, tables, memory_bytes)
                                                          : open_binary(source, tables).parts);
  all = adapted(all, tables, train, memory_bytes, data.format);
  const SplitSizes sizes = split_sizes(source.parts);
  data.train = slice_of(all, 0, sizes.train);
  if (sizes.eval > 0) {
    data.eval = slice_of(all, sizes.train, sizes.eval);
    require_both_labels(*data.eval, source.parts.back().path);
  }
  return data;
}

void require_both_labels(const Dataset& eval, const std::string& name) {
  const int64_t words = record_words(eval.tables());
  std::array<bool, 2> seen{};
  scan_samples(eval, [&](const int32_t* records, int count) {
    for (int i = 0; i < count; ++i) seen.at(records[i * words]) = true;
    return !seen[0] || !seen[1];
  });
  if (seen[0] && seen[1]) return;
  throw InputError(
      "{}: all {} evaluation samples have the label {}, so there is no AUC; evaluate on samples "
      "with both labels",
      name, eval.samples(), seen[0] ? 0 : 1);
}

}  // namespace mlbench::dlrm
