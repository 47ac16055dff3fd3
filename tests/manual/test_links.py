import re

import pytest

from tests.manual.pages import PAGES, ROOT, prose


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert not [p.name for p in (ROOT / "docs").glob("*.md") if f"docs/{p.name}" not in readme]


def test_the_architecture_names_only_paths_that_exist():
    paths = re.findall(r"`([\w/]+(?:/|\.py))`", prose(ROOT / "docs/architecture.md"))
    tops = ("services", "models", "tests", "proto", "charts")
    sources = [file.as_posix() for top in tops for file in (ROOT / top).rglob("*")]
    assert paths
    assert not [path for path in paths if not any(f"/{path}" in source for source in sources)]
