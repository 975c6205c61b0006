"""The manual's pages, taken apart into code blocks, commands, links and anchors."""

import re
import textwrap
from dataclasses import dataclass

from harness import ROOT

PAGES = {page.stem: page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}

FENCE = re.compile(
    r"^(?: *<!-- not run: (?P<excuse>[^\n]+) -->\n+)?"
    r" *```(?P<language>\w*)\n(?P<text>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    language: str
    text: str
    excuse: str | None

    def commands(self):
        """Each on one line, without its comment."""
        lines = re.sub(r"\\\n\s*", "", self.text).splitlines()
        bare = (re.sub(r"(^|\s+)# .*", "", line) for line in lines)
        return [command for line in bare for command in line.split(" && ") if command]

    def file(self):
        """The file that a YAML example's first line says it is."""
        named = re.match(r"# (?:~/)?([\w./]+\.yaml)\n", self.text)
        return named and named[1]


def blocks(page):
    found = FENCE.finditer(page.read_text())
    return [Block(one["language"], textwrap.dedent(one["text"]), one["excuse"]) for one in found]


def prose(page):
    return FENCE.sub("", page.read_text())


def links(page):
    """The targets within the project."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
