#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "support/text.h"

struct sha256_ctx;

namespace mlbench::archiving {

/// The archive's last member.
inline constexpr std::string_view kListingName = "listing.json";

struct ListedFile {
  std::string path;  ///< Starts with the run's id.
  int64_t bytes = 0;
  std::string sha256;
  int64_t masked = 0;  ///< How many secrets in it were overwritten.
};

struct Listing {
  std::vector<ListedFile> files;
  Strings left_out;
};

std::string listing_to_json(const Listing& listing);
/// Throws InputError for a damaged listing or a newer format.
Listing parse_listing(std::string_view json);

class Sha256 {
 public:
  Sha256();
  ~Sha256();

  void add(std::string_view bytes);
  std::string finish_as_hex();

 private:
  std::unique_ptr<sha256_ctx> state_;
};

}  // namespace mlbench::archiving
