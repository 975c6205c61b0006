#include "harness/mlperf/json_file.h"

#include <algorithm>

#include "mllog/scanner.h"
#include "support/text.h"

namespace mlbench::mlperf {

mllog::Value read_json_object(const Path& file) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string text = read_file(file);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (!is_utf8(text)) throw InputError("{} is not UTF-8; save it as that", file.string());
  if (!trim(text).starts_with('{')) throw InputError("{} holds no JSON object", file.string());
  mllog::Scanner scanner(text);
  try {
    mllog::Value object = scanner.value();
    if (!trim(scanner.rest()).empty()) throw mllog::BrokenRecord("text follows the object");
    return object;
  } catch (const mllog::BrokenRecord& broken) {
    const auto line = std::count(text.c_str(), scanner.rest().data(), '\n') + 1;
    throw InputError("{}:{}: not valid JSON: {}", file.string(), line, broken.what());
  }
}

std::string json_file_text(const mllog::Object& members) {
  Strings lines;
  for (const auto& [name, value] : members) {
    lines.push_back(fmt::format("  {}: {}", mllog::Value(name).to_json(), value.to_json()));
  }
  return fmt::format("{{\n{}\n}}\n", join(lines, ",\n"));
}

}  // namespace mlbench::mlperf
