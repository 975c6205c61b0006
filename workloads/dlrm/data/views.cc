#include "workloads/dlrm/data/views.h"

#include <algorithm>
#include <cstring>

#include "workloads/dlrm/data/bags.h"
#include "workloads/dlrm/data/batch_stream.h"
#include "workloads/dlrm/data/criteo.h"

namespace mlbench::dlrm {
namespace {

class SliceView : public Dataset {
 public:
  SliceView(SharedDataset data, int64_t first, int64_t count)
      : Dataset(data->tables(), count), data_(std::move(data)), first_(first) {}

  const int32_t* read(int64_t first, int count, std::byte* buffer) const override {
    return data_->read(first_ + first, count, buffer);
  }

 private:
  SharedDataset data_;
  int64_t first_;
};

class ConcatenationView : public Dataset {
 public:
  ConcatenationView(std::vector<SharedDataset> parts, int64_t count)
      : Dataset(parts.front()->tables(), count), parts_(std::move(parts)) {}

  const int32_t* read(int64_t first, int count, std::byte* buffer) const override {
    int done = 0;
    for (auto part = parts_.begin(); done < count; ++part) {
      const Dataset& data = **part;
      const auto here =
          static_cast<int>(std::clamp<int64_t>(data.samples() - first, 0, count - done));
      if (here == count) return data.read(first, count, buffer);
      if (here > 0) {
        const HostBuffer piece = allocate_host_buffer(buffer_bytes(here));
        std::memcpy(buffer + done * record_bytes(), data.read(first, here, piece.get()),
                    here * record_bytes());
      }
      done += here;
      first = std::max<int64_t>(first - data.samples(), 0);
    }
    return reinterpret_cast<const int32_t*>(buffer);
  }

 private:
  std::vector<SharedDataset> parts_;
};

class FirstIdsView : public Dataset {
 public:
  explicit FirstIdsView(SharedDataset data)
      : Dataset(without_bags(data->tables()), data->samples()), data_(std::move(data)) {}

  const int32_t* read(int64_t first, int count, std::byte* buffer) const override {
    const HostBuffer scratch = allocate_host_buffer(data_->buffer_bytes(count));
    auto* records = reinterpret_cast<int32_t*>(buffer);
    keep_first_ids(data_->read(first, count, scratch.get()), count, data_->tables(), records);
    return records;
  }

 private:
  SharedDataset data_;
};

class ExpansionView : public Dataset {
 public:
  ExpansionView(SharedDataset data, std::shared_ptr<const Bags> bags)
      : Dataset(bags->tables(), data->samples()), data_(std::move(data)), bags_(std::move(bags)) {}

  const int32_t* read(int64_t first, int count, std::byte* buffer) const override {
    const HostBuffer scratch = allocate_host_buffer(data_->buffer_bytes(count));
    auto* records = reinterpret_cast<int32_t*>(buffer);
    bags_->expand(data_->read(first, count, scratch.get()), count, records);
    return records;
  }

 private:
  SharedDataset data_;
  std::shared_ptr<const Bags> bags_;
};

}  // namespace

std::unique_ptr<Dataset> slice_of(SharedDataset data, int64_t first, int64_t samples) {
  return std::make_unique<SliceView>(std::move(data), first, samples);
}

std::unique_ptr<Dataset> concatenation_of(std::vector<SharedDataset> parts) {
  int64_t samples = 0;
  for (const SharedDataset& part : parts) samples += part->samples();
  return std::make_unique<ConcatenationView>(std::move(parts), samples);
}

std::unique_ptr<Dataset> first_ids_of(SharedDataset data) {
  return std::make_unique<FirstIdsView>(std::move(data));
}

std::unique_ptr<Dataset> expansion_of(SharedDataset data, std::shared_ptr<const Bags> bags) {
  return std::make_unique<ExpansionView>(std::move(data), std::move(bags));
}

void scan_samples(const Dataset& data,
                  const std::function<bool(const int32_t* records, int count)>& visit) {
  const auto block = static_cast<int>(std::min<int64_t>(data.samples(), 1024));
  const HostBuffer buffer = allocate_host_buffer(data.buffer_bytes(block));
  for (int64_t first = 0; first < data.samples(); first += block) {
    const auto count = static_cast<int>(std::min<int64_t>(block, data.samples() - first));
    if (!visit(data.read(first, count, buffer.get()), count)) return;
  }
}

}  // namespace mlbench::dlrm
