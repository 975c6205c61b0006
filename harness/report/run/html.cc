#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "harness/report/escape.h"
#include "harness/report/run/document.h"
#include "harness/report/run/style.h"

namespace mlbench::report {
namespace {

/// An element around markup; nothing if there is none.
std::string wrap(std::string_view tag, std::string_view look, const std::string& markup) {
  if (markup.empty()) return "";
  const std::string attribute = look.empty() ? "" : fmt::format(R"( class="{}")", look);
  return fmt::format("<{0}{1}>{2}</{0}>", tag, attribute, markup);
}

/// An element around each text.
std::string elements(std::string_view tag, std::string_view look, const Strings& texts) {
  std::string html;
  for (const std::string& text : texts) html += wrap(tag, look, html_text(text));
  return html;
}

std::string findings_html(const std::vector<analysis::Finding>& findings) {
  std::string html;
  for (const analysis::Finding& finding : findings) {
    html += wrap("li", finding.serious ? "serious" : "",
                 elements("strong", "", {finding.text}) +
                     wrap("ul", "", elements("li", "", finding.evidence)) +
                     elements("p", "", {finding.advice}));
  }
  return wrap("ol", "findings", html);
}

std::string chart_html(const BarChart& chart) {
  double longest = 0;
  for (const BarChart::Bar& bar : chart.bars) {
    longest = std::max(longest, std::accumulate(bar.parts.begin(), bar.parts.end(), 0.0));
  }
  if (longest <= 0) return "";
  std::string bars;
  for (const BarChart::Bar& bar : chart.bars) {
    std::string parts;
    for (size_t i = 0; i < bar.parts.size(); ++i) {
      parts += fmt::format(R"(<i class="p{}" style="width:{:.2f}%"></i>)", i,
                           100 * bar.parts[i] / longest);
    }
    bars += fmt::format(R"(<span{0}>{1}</span><div>{2}</div><span{0}>{3}</span>)",
                        bar.flagged ? R"( class="hot")" : "", html_text(bar.label), parts,
                        html_text(bar.text));
  }
  std::string legend;
  for (size_t i = 0; i < chart.part_names.size(); ++i) {
    legend +=
        fmt::format(R"(<span><i class="p{}"></i>{}</span>)", i, html_text(chart.part_names[i]));
  }
  return wrap("div", "chart", wrap("div", "bars", bars) + wrap("div", "legend", legend));
}

std::string grid_html(const Grid& grid) {
  if (grid.rows.empty()) return "";
  const auto row_html = [&](std::string_view tag, const Strings& cells) {
    constexpr size_t kLongestUnbroken = 24;
    std::string html;
    for (size_t i = 0; i < cells.size(); ++i) {
      const bool figure = grid.headings[i].starts_with('>');
      const char* look = figure                               ? R"( class="n")"
                         : cells[i].size() > kLongestUnbroken ? R"( class="long")"
                                                              : "";
      html += fmt::format("<{0}{1}>{2}</{0}>", tag, look, html_text(cells[i]));
    }
    return "<tr>" + html + "</tr>\n";
  };
  Strings headings = grid.headings;
  for (std::string& heading : headings) heading.erase(0, heading.starts_with('>') ? 1 : 0);
  std::string rows = join(headings, "").empty() ? "" : row_html("th", headings);
  for (const Strings& row : grid.rows) rows += row_html("td", row);
  return wrap("div", "scroll", wrap("table", "", rows));
}

std::string section_html(const Section& section, int depth) {
  if (section.empty()) return "";
  std::string plots;
  for (const Plot& plot : section.plots) plots += to_svg_figure(plot);
  std::string lines;
  for (const std::string& line : section.lines) lines += html_text(line) + '\n';
  std::string body = elements("p", "", section.paragraphs) + wrap("pre", "scroll", lines) +
                     findings_html(section.findings) + chart_html(section.chart) +
                     wrap("div", "plots", plots) + grid_html(section.grid) +
                     elements("p", "note", section.notes);
  for (const Section& part : section.parts) body += section_html(part, depth + 1);
  if (section.fold == Section::Fold::kNone) {
    const std::string heading = fmt::format("h{}", std::min(depth, 4));
    return wrap("section", "", elements(heading, "", {section.title}) + body) + '\n';
  }
  return fmt::format("<details{}><summary>{} {}</summary>{}</details>\n",
                     section.fold == Section::Fold::kOpen ? " open" : "",
                     elements("b", section.flagged ? "hot" : "", {section.title}),
                     elements("small", "", {section.gist}), body);
}

std::string header_html(const Document& document) {
  std::string figures;
  for (const KeyFigure& one : document.figures) {
    figures += wrap("div", "",
                    elements("span", "", {one.label}) + elements("b", "", {one.value}) +
                        elements("small", "", {one.note}));
  }
  return wrap("header", "",
              elements("h1", "", {document.title}) + elements("p", "", {document.subtitle}) +
                  wrap("p", "caveats", elements("span", "", document.caveats)) +
                  wrap("div", "figures", figures));
}

}  // namespace

std::string to_html(const Document& document) {
  std::string body = header_html(document) + '\n';
  for (const Section& section : document.sections) body += section_html(section, 2);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}<footer>Made by mlbench {}. No figure here is a verified MLPerf result.</footer>
</body>
</html>
)",
                     html_text(document.title), kStyleSheet, body, MLBENCH_VERSION);
}

}  // namespace mlbench::report
