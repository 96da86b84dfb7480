"""Every link into the manual leads to a page and a heading that exist."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)\s#]*)#?([^)\s]*)\)", page.read_text()):
            yield page, page.parent / name if name else page, anchor
    for folder in ("daemon", "adapters", "strategies", "simulation", "deploy"):
        for source in (path for kind in ("py", "yml", "yaml") for path in (ROOT / folder).rglob(f"*.{kind}")):
            for name, anchor in re.findall(r"([a-z-]+\.md)#([\w-]+)", source.read_text()):
                yield source, ROOT / "docs" / name, anchor


def test_no_link_is_broken():
    found = list(links())
    assert len(found) > 100
    broken = [
        (source, page, anchor)
        for source, page, anchor in found
        if not page.exists() or (anchor and anchor not in anchors(page))
    ]
    assert broken == []
