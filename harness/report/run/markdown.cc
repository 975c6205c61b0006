#include <fmt/core.h>

#include <algorithm>

#include "harness/report/escape.h"
#include "harness/report/run/document.h"
#include "harness/report/table.h"

namespace mlbench::report {
namespace {

/// Markdown ends up in comments, whose size is limited.
constexpr size_t kMostRows = 100;

std::string findings_markdown(const std::vector<analysis::Finding>& findings) {
  std::string text;
  int number = 0;
  for (const analysis::Finding& finding : findings) {
    const std::string lead = fmt::format("{}. ", ++number);
    const std::string indent(lead.size(), ' ');
    text += fmt::format("{}**{}**\n", lead, markdown_text(finding.text));
    for (const std::string& line : finding.evidence) {
      text += fmt::format("{}- {}\n", indent, markdown_text(line));
    }
    if (!finding.advice.empty()) {
      text += fmt::format("{}- *{}*\n", indent, markdown_text(finding.advice));
    }
  }
  return text;
}

std::string grid_markdown(const Grid& grid) {
  const auto line = [](const Strings& cells) {
    std::string text = "|";
    for (const std::string& cell : cells) text += ' ' + markdown_text(cell) + " |";
    return text + '\n';
  };
  Strings headings;
  std::string rule = "|";
  for (const std::string& heading : grid.headings) {
    const bool to_the_right = heading.starts_with('>');
    headings.push_back(heading.substr(to_the_right ? 1 : 0));
    rule += to_the_right ? "--:|" : "---|";
  }
  std::string text = line(headings) + rule + '\n';
  const size_t shown = std::min(grid.rows.size(), kMostRows);
  for (size_t i = 0; i < shown; ++i) text += line(grid.rows[i]);
  if (shown < grid.rows.size())
    text += line({fmt::format("and {} more", grid.rows.size() - shown)});
  return text;
}

void add_section(const Section& section, size_t depth, Strings& blocks) {
  if (section.fold != Section::Fold::kNone) return;
  if (section.has_text()) {
    blocks.push_back(std::string(depth, '#') + ' ' + markdown_text(section.title) + '\n');
    for (const std::string& text : section.paragraphs) blocks.push_back(markdown_text(text) + '\n');
    std::string code;
    for (const std::string& line : section.lines) code += "    " + printable(line) + '\n';
    if (!code.empty()) blocks.push_back(code);
    if (!section.findings.empty()) blocks.push_back(findings_markdown(section.findings));
    if (!section.grid.rows.empty()) blocks.push_back(grid_markdown(section.grid));
    for (const std::string& note : section.notes) blocks.push_back(markdown_text(note) + '\n');
  }
  for (const Section& part : section.parts) add_section(part, depth + section.has_text(), blocks);
}

}  // namespace

std::string to_markdown(const Document& document) {
  Strings blocks;
  if (!document.title.empty()) {
    blocks = {"# " + markdown_text(document.title) + '\n', markdown_text(document.subtitle) + '\n'};
  }
  if (!document.caveats.empty()) {
    blocks.push_back("> **Caveats:** " + markdown_text(join(document.caveats, "; ")) + '\n');
  }
  std::string figures;
  for (const KeyFigure& one : document.figures) {
    figures += fmt::format("- {}: **{}**{}\n", markdown_text(one.label), markdown_text(one.value),
                           one.note.empty() ? "" : " (" + markdown_text(one.note) + ')');
  }
  if (!figures.empty()) blocks.push_back(figures);
  for (const Section& section : document.sections) add_section(section, 2, blocks);
  return join(blocks, "\n");
}

}  // namespace mlbench::report
