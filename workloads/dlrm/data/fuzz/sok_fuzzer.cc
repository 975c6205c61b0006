// A SOK split with its metadata.

#include "workloads/dlrm/data/fuzz/readers.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace mlbench::dlrm::fuzz;
  open_as(text_of(data, size), {"metadata.json", "label.bin", "dense.bin", "category"}, "");
  return 0;
}
