#include "harness/archive/unpack.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "harness/archive/listing.h"
#include "harness/archive/tar.h"
#include "harness/job/run_checks.h"
#include "support/error.h"
#include "support/line_reader.h"
#include "support/units.h"

namespace mlbench::archiving {
namespace {

using Member = TarReader::Member;

/// No link is ever made, so a name of plain parts cannot lead out of the folder.
void check_belongs_to_a_run(const Member& member) {
  const auto parts = split(member.name, '/');
  const bool plain = std::none_of(parts.begin(), parts.end(), [](std::string_view part) {
    return part.empty() || part.starts_with('.');
  });
  if (!plain || parts.size() < 2 || parts[0].starts_with("results.db")) {
    throw InputError("'{}' lies in no run's directory", member.name);
  }
  if (member.kind != TarReader::Kind::kFile) throw InputError("'{}' is no plain file", member.name);
}

ListedFile extract(TarReader& tar, const Member& member, const Path& folder) {
  check_belongs_to_a_run(member);
  const Path path = folder / member.name;
  if (fs::exists(path)) throw InputError("it has '{}' twice", member.name);
  if (static_cast<uintmax_t>(member.bytes) > fs::space(folder).available) {
    throw InputError("there is no room for '{}' ({})", member.name, format_bytes(member.bytes));
  }
  fs::create_directories(path.parent_path());
  const File file = File::open_to_append(path);
  Sha256 sum;
  for (std::string_view block; !(block = tar.read()).empty();) {
    sum.add(block);
    file.write(block);
  }
  return {member.name, member.bytes, sum.finish_as_hex()};
}

Listing read_listing(TarReader& tar, const Member& member) {
  constexpr int64_t kLargestListing = int64_t{256} << 20;
  if (member.bytes > kLargestListing) throw InputError("its listing is too large to be one");
  std::string json;
  for (std::string_view block; !(block = tar.read()).empty();) json += block;
  return parse_listing(json);
}

void unpack(const Path& archive, const Path& folder) {
  TarReader tar(archive);
  std::optional<Listing> listing;
  std::map<std::string, ListedFile> found;
  while (std::optional<Member> member = tar.next()) {
    // As tar spells them when somebody has packed it again.
    if (member->name.starts_with("./")) member->name.erase(0, 2);
    if (member->name == kListingName) {
      listing = read_listing(tar, *member);
    } else if (member->kind != TarReader::Kind::kFolder) {
      found[member->name] = extract(tar, *member, folder);
    }
  }
  if (!listing || listing->files.empty()) {
    throw InputError("it has no {} of 'mlbench archive'; if it holds logs, unpack it with tar",
                     kListingName);
  }
  for (const ListedFile& listed : listing->files) {
    const auto file = found.extract(listed.path);
    if (file.empty()) throw InputError("it lacks '{}'", listed.path);
    if (file.mapped().bytes != listed.bytes || file.mapped().sha256 != listed.sha256) {
      throw InputError("'{}' does not have its checksum", listed.path);
    }
  }
  if (!found.empty()) throw InputError("'{}' is not in its listing", found.begin()->first);
}

Path make_hidden_folder(const Path& results) {
  std::error_code told_below;
  fs::create_directories(results, told_below);
  std::string name = results / ".import-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw InputError("cannot write to {}: {}", results.string(), errno_text());
  }
  return fs::absolute(name).lexically_normal();
}

void check_is_a_run(const RunDirectory& directory) {
  try {
    const RunState run = RunState::read(directory);
    if (!run.over()) throw InputError("{} has not ended", directory.id());
    run.plan.launch_settings();
    checks_of(run);
  } catch (const std::bad_optional_access&) {
    throw InputError("the plan of {} lacks a setting", directory.id());
  }
  fs::create_directory(directory.path() / "attempts");  // For a resumption, if it was empty.
}

}  // namespace

bool is_archive(const Path& path) {
  constexpr size_t kMagicAt = 257;
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return false;
  if (path.native().ends_with(".tar.gz") || path.extension() == ".tgz") return true;
  try {
    LineReader reader(path);
    const std::string_view start = reader.next_block();
    return start.size() > kMagicAt && start.substr(kMagicAt).starts_with("ustar") &&
           start[kMagicAt - 1] == '\0';
  } catch (const InputError&) {
    return false;  // Whoever reads it as a log will say why.
  }
}

UnpackedArchive::UnpackedArchive(const Path& archive, const Path& results)
    : folder_(make_hidden_folder(results)) {
  try {
    unpack(archive, folder_.path());
    for (const RunDirectory& run : runs()) check_is_a_run(run);
  } catch (const std::exception& error) {
    throw InputError("{}", replace_all(error.what(), (folder_.path() / "").native(), ""));
  }
}

std::vector<RunDirectory> UnpackedArchive::runs() const {
  std::vector<RunDirectory> runs;
  for (const Path& path : list_folder(folder_.path())) runs.emplace_back(path);
  return runs;
}

}  // namespace mlbench::archiving
