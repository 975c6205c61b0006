#pragma once

// Data sets that are made of others, and share them.

#include <functional>
#include <memory>

#include "workloads/dlrm/data/dataset.h"

namespace mlbench::dlrm {

class Bags;
using SharedDataset = std::shared_ptr<const Dataset>;

std::unique_ptr<Dataset> slice_of(SharedDataset data, int64_t first, int64_t samples);

/// One after another. They have the same tables.
std::unique_ptr<Dataset> concatenation_of(std::vector<SharedDataset> parts);

/// Each bag's first id, which is the one that the bag stands for.
std::unique_ptr<Dataset> first_ids_of(SharedDataset data);

/// One-hot samples with each id as its bag.
std::unique_ptr<Dataset> expansion_of(SharedDataset data, std::shared_ptr<const Bags> bags);

/// Hands all samples to `visit`, block by block, for as long as it returns true.
void scan_samples(const Dataset& data,
                  const std::function<bool(const int32_t* records, int count)>& visit);

}  // namespace mlbench::dlrm
