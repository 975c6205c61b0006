#include "workloads/dlrm/data/criteo_text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <random>
#include <unordered_map>

#include "support/error.h"
#include "support/line_reader.h"
#include "support/memory.h"
#include "support/text.h"

namespace mlbench::dlrm {
namespace {

constexpr int kIdColumns = 26;
constexpr size_t kIdDigits = 8;
constexpr int kFields = kFirstIdWord + kIdColumns;

/// A sample before its ids become bags.
using Row = std::array<int32_t, kFields>;
using Fields = std::vector<std::string_view>;

/// For each table, `hot - 1` further rows for each of its rows.
using Bags = std::vector<std::vector<int32_t>>;

Fields split_fields(std::string_view line) {
  const size_t separator =
      line.find('\t') != line.npos ? line.find('\t') : line.find_first_of(";,");
  Fields fields = split(line, separator != line.npos ? line[separator] : '\t');
  if (fields.size() == kFields + 1 && trim(fields.back()).empty()) fields.pop_back();
  for (std::string_view& field : fields) {
    field = trim(field);
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"') {
      field = field.substr(1, field.size() - 2);
    }
  }
  return fields;
}

bool is_header(const Fields& fields) {
  return fields.size() == kFields && std::none_of(fields.begin(), fields.begin() + kFirstIdWord,
                                                  [](auto field) { return parse_number(field); });
}

class Parser {
 public:
  std::vector<Row> read(const Path& file) {
    const size_t most_rows = usable_memory_bytes().value_or(INT64_MAX) / 8 / sizeof(Row);
    std::vector<Row> rows;
    LineReader reader(file);
    while (auto line = reader.next()) {
      if (line->starts_with("\xef\xbb\xbf")) line->remove_prefix(3);
      if (line->find_first_not_of(" \t,;") == line->npos) continue;
      const Fields fields = split_fields(*line);
      if (rows.empty() && is_header(fields)) continue;
      try {
        rows.push_back(parse(fields));
        if (!reader.line_ended() && fields.back().size() % kIdDigits != 0) {
          throw InputError("the file is cut off within its last id");
        }
      } catch (const InputError& error) {
        throw InputError("{}:{}: {}", file.string(), reader.line_number(), error.what());
      }
      if (rows.size() > most_rows) {
        throw InputError(
            "{} has over {} samples, too many to hold in this host's memory as text "
            "data are; use HugeCTR's raw format",
            file.string(), most_rows);
      }
    }
    if (rows.empty()) throw InputError("{} has no samples", file.string());
    return rows;
  }

  int64_t distinct_ids(int column) const { return std::ssize(numbers_.at(column)); }

 private:
  Row parse(const Fields& fields) {
    if (fields.size() != kFields) {
      throw InputError("{} where Criteo text has {}: a label, 13 integers and 26 hex ids{}",
                       count_of(std::ssize(fields), "field"), kFields,
                       fields.size() == kFields - 1 ? "; are the labels missing?" : "");
    }
    const double label = parse_number(fields[0]).value_or(-1);
    if (label != 0 && label != 1) throw InputError("the label is '{:.20}', not 0 or 1", fields[0]);
    Row row{static_cast<int32_t>(label)};
    for (int i = 1; i < kFirstIdWord; ++i)
      row.at(i) = std::bit_cast<int32_t>(dense_value(fields[i], i));
    for (int i = kFirstIdWord; i < kFields; ++i) {
      auto& numbers = numbers_.at(i - kFirstIdWord);
      row.at(i) = numbers.try_emplace(id_value(fields[i], i), numbers.size() + 2).first->second;
    }
    return row;
  }

  static float dense_value(std::string_view text, int field) {
    const std::optional<double> value = text.empty() ? 0 : parse_number(text);
    if (!value) throw InputError("field {} is '{:.20}', not a number", field + 1, text);
    // The Kaggle data reach -3, whose logarithm would be infinite.
    return static_cast<float>(std::log(std::max(*value, -2.0) + 3));
  }

  /// A missing id is 0.
  static uint32_t id_value(std::string_view text, int field) {
    uint32_t id = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), id, 16);
    if (!text.empty() && (error != std::errc() || end != text.end())) {
      throw InputError("field {} is '{:.20}', not a hex id of up to 8 digits", field + 1, text);
    }
    return id;
  }

  std::array<std::unordered_map<uint32_t, int32_t>, kIdColumns> numbers_;
};

/// What `numpy.random.randint(0, rows, (rows, hot - 1))` gives for each table in turn after
/// `seed(0)`: 32-bit Mersenne Twister words, masked, and drawn again while too large.
Bags draw_bags(const std::vector<Table>& tables) {
  std::mt19937 generator(0);
  Bags bags;
  for (const Table& table : tables) {
    const auto mask = static_cast<uint32_t>(std::bit_ceil<uint64_t>(table.rows) - 1);
    for (int32_t& member : bags.emplace_back(table.rows * (table.hot - 1))) {
      if (table.rows == 1) continue;
      do {
        member = static_cast<int32_t>(generator() & mask);
      } while (member >= table.rows);
    }
  }
  return bags;
}

class CriteoText : public Dataset {
 public:
  CriteoText(std::vector<Table> shape, std::vector<Row> rows, std::shared_ptr<const Bags> bags)
      : Dataset(std::move(shape), std::ssize(rows)),
        rows_(std::move(rows)),
        bags_(std::move(bags)) {}

  const int32_t* read(int64_t first, int count, std::byte* buffer) const override {
    auto* records = reinterpret_cast<int32_t*>(buffer);
    int32_t* out = records;
    for (const Row& row : std::span(rows_).subspan(first, count)) {
      out = std::copy_n(row.begin(), kFirstIdWord, out);
      for (int index = 0; index < kIdColumns; ++index) {
        const Table& table = tables()[index];
        const int64_t id = row.at(kFirstIdWord + index) % table.rows;
        *out++ = static_cast<int32_t>(id);
        out = std::copy_n((*bags_)[index].begin() + id * (table.hot - 1), table.hot - 1, out);
      }
    }
    return records;
  }

 private:
  std::vector<Row> rows_;
  std::shared_ptr<const Bags> bags_;
};

}  // namespace

bool looks_like_text(const Path& file) {
  // A binary record starts with its label as a 32-bit 0 or 1, so with three NULs in four bytes.
  const std::string_view none;
  LineReader reader(file);
  const std::string_view start = reader.next().value_or(none).substr(0, 4);
  return std::count(start.begin(), start.end(), '\0') < 3;
}

std::vector<std::unique_ptr<Dataset>> load_criteo_text(const std::vector<Path>& files,
                                                       const std::vector<int>& hot) {
  if (hot.size() != kIdColumns) {
    throw InputError("Criteo text has {} tables, but the model has {}", kIdColumns, hot.size());
  }
  Parser parser;
  std::vector<std::vector<Row>> rows;
  for (const Path& file : files) rows.push_back(parser.read(file));
  std::vector<Table> tables;
  for (int column = 0; column < kIdColumns; ++column) {
    tables.push_back({parser.distinct_ids(column), hot[column]});
  }

  const auto bags = std::make_shared<const Bags>(draw_bags(tables));
  std::vector<std::unique_ptr<Dataset>> sets;
  for (auto& of_file : rows)
    sets.push_back(std::make_unique<CriteoText>(tables, std::move(of_file), bags));
  return sets;
}

}  // namespace mlbench::dlrm
