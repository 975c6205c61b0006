#include "harness/report/run/output.h"

#include <cstdio>
#include <map>

#include "support/error.h"
#include "support/files.h"

namespace mlbench::report {
namespace {

/// Behind such a name may be a file that the shell appends to.
bool names_a_descriptor(std::string_view file) {
  return file.starts_with("/dev/std") || file.starts_with("/dev/fd/") || file.starts_with("/proc/");
}

}  // namespace

std::string Output::chosen_format(const Strings& known, bool json) const {
  static const std::map<std::string, std::string> kByExtension = {
      {".html", "html"}, {".htm", "html"},  {".md", "markdown"},
      {".csv", "csv"},   {".xml", "junit"}, {".json", "json"}};
  if (json && !format.empty() && format != "json")
    throw InputError("choose either --json or --format");
  if (json) return "json";
  const auto by_extension = kByExtension.find(to_lower(Path(file).extension().native()));
  std::string chosen = !format.empty()                      ? to_lower(format)
                       : by_extension != kByExtension.end() ? by_extension->second
                                                            : "text";
  if (chosen == "json" || contains(known, chosen)) return chosen;
  throw InputError("there is no format '{}' here, only {}{}", chosen, join(known, ", "),
                   did_you_mean(chosen, known));
}

void Output::write(std::string_view report) const {
  if (file.empty() || file == "-") {
    fmt::print("{}", report);
    return;
  }
  try {
    // A pipe or a device must be written to, not replaced; so must what a link points to.
    if (names_a_descriptor(file) || (fs::exists(file) && !fs::is_regular_file(file)))
      return File::open_to_append(file).write(report);
    write_atomically(fs::weakly_canonical(fs::absolute(file)), report);
  } catch (const std::runtime_error& error) {
    throw InputError("the report is not saved in {}: {}", file, error.what());
  }
  fmt::print(stderr, "Wrote {}\n", file);
}

std::string print(const Document& document, std::string_view format) {
  if (format == "html") return to_html(document);
  return format == "markdown" ? to_markdown(document) : to_text(document);
}

}  // namespace mlbench::report
