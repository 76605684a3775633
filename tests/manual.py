"""The manual's pages, and their code blocks."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
_BLOCK = re.compile(r"(?:<!-- test: (?P<note>[^\n]*?) -->\s*)?^ *```(?P<kind>\w*)\n(?P<code>.*?)^ *```$", re.M | re.S)


def text(page):
    return page.read_text(encoding="utf-8")


def blocks(page, kind):
    """The first line's number, the test's note and the code of each block in that language."""
    whole = text(page)
    found = [block for block in _BLOCK.finditer(whole) if block["kind"] == kind]
    return [(whole.count("\n", 0, block.start("code")) + 1, block["note"] or "", block["code"]) for block in found]


def prose(page):
    return _BLOCK.sub("", text(page))
