#include <fmt/core.h>

#include "harness/report/run/document.h"
#include "harness/report/table.h"

namespace mlbench::report {
namespace {

/// Breaks a paragraph at spaces. `lead` starts its first line, and as many spaces the others.
std::string wrapped(const std::string& paragraph, std::string lead) {
  constexpr size_t kColumns = 100;
  const std::string text = printable(paragraph);
  std::string lines;
  std::string line;
  for (const std::string_view word : split(text, ' ')) {
    if (!line.empty() && lead.size() + line.size() + 1 + word.size() > kColumns) {
      lines += lead + line + '\n';
      lead.assign(lead.size(), ' ');
      line.clear();
    }
    line += line.empty() ? "" : " ";
    line += word;
  }
  return lines + lead + line + '\n';
}

std::string findings_text(const std::vector<analysis::Finding>& findings) {
  Strings parts;
  for (const analysis::Finding& finding : findings) {
    const std::string number = fmt::format("  {}. ", parts.size() + 1);
    const std::string indent(number.size(), ' ');
    std::string text = wrapped(finding.text, number);
    for (const std::string& line : finding.evidence) text += wrapped(line, indent + "- ");
    if (!finding.advice.empty()) text += wrapped(finding.advice, indent);
    parts.push_back(text);
  }
  return join(parts, "\n");
}

std::string grid_text(const Grid& grid) {
  Strings headings;
  for (const std::string& heading : grid.headings) headings.push_back(printable(heading));
  Table table(headings);
  for (const Strings& row : grid.rows) table.add_row(row);
  return table.empty() ? "" : table.render("  ");
}

void add_section(const Section& section, Strings& blocks) {
  if (section.fold != Section::Fold::kNone) return;
  if (section.has_text()) {
    std::string text = printable(section.title) + '\n';
    for (const std::string& paragraph : section.paragraphs) text += wrapped(paragraph, "  ");
    for (const std::string& line : section.lines) text += printable(line) + '\n';
    text += findings_text(section.findings) + grid_text(section.grid);
    for (const std::string& note : section.notes) text += wrapped(note, "  ");
    blocks.push_back(text);
  }
  for (const Section& part : section.parts) add_section(part, blocks);
}

}  // namespace

std::string to_text(const Document& document) {
  Strings blocks = {""};
  if (!document.title.empty())
    blocks[0] = printable(document.title) + '\n' + wrapped(document.subtitle, "");
  if (!document.caveats.empty()) blocks[0] += wrapped(join(document.caveats, "; "), "Caveats: ");
  std::erase(blocks, "");
  Table figures({"", "", ""});
  for (const KeyFigure& one : document.figures) figures.add_row({one.label, one.value, one.note});
  if (!figures.empty()) blocks.push_back(figures.render("  "));
  for (const Section& section : document.sections) add_section(section, blocks);
  return join(blocks, "\n");
}

}  // namespace mlbench::report
