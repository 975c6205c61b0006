#include "harness/archive/listing.h"

#include <nettle/sha2.h>

#include <array>

#include "support/json.h"

namespace mlbench::archiving {
namespace {

constexpr int kFormat = 1;

}  // namespace

std::string listing_to_json(const Listing& listing) {
  Json files = Json::array();
  for (const auto& [path, bytes, sha256, masked] : listing.files) {
    files.push_back({{"path", path}, {"bytes", bytes}, {"sha256", sha256}, {"masked", masked}});
  }
  return to_indented_text({{"format", kFormat}, {"files", files}, {"left_out", listing.left_out}});
}

Listing parse_listing(std::string_view json) {
  try {
    const Json root = parse_json(json, kListingName);
    if (const int format = root.at("format"); format > kFormat) {
      throw InputError("it has format version {}, but this mlbench knows only up to {}", format,
                       kFormat);
    }
    Listing listing{.left_out = root.at("left_out")};
    for (const Json& file : root.at("files")) {
      listing.files.push_back(
          {file.at("path"), file.at("bytes"), file.at("sha256"), file.at("masked")});
    }
    return listing;
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged: {}", kListingName, error.what());
  }
}

Sha256::Sha256() : state_(std::make_unique<sha256_ctx>()) { sha256_init(state_.get()); }

Sha256::~Sha256() = default;

void Sha256::add(std::string_view bytes) {
  sha256_update(state_.get(), bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
}

std::string Sha256::finish_as_hex() {
  std::array<uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(state_.get(), digest.size(), digest.data());
  std::string hex;
  for (const uint8_t byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

}  // namespace mlbench::archiving
