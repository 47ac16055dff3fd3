"""The manual's pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [
    *ROOT.glob("*.md"),
    *(page for folder in ("docs", "charts", "services") for page in (ROOT / folder).rglob("*.md")),
]
_BLOCK = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)


def prose(page):
    return _BLOCK.sub("", page.read_text())


def shell_blocks(page):
    return [text for language, text in _BLOCK.findall(page.read_text()) if language == "sh"]
