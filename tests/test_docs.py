"""The manual's commands and Python run as written, page by page, in an empty folder."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|python|yaml)(?: file=(\S+))?\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(text(page))], ids=lambda page: page.name)
def test_examples(page, reasoner):
    """A `console` block holds commands after `$`, each followed by lines of its output."""
    names = {}
    for kind, file, body in BLOCK.findall(text(page)):
        if file:
            Path(file).write_text(body, encoding="utf-8")
        elif kind == "python":
            exec(body, names)
        elif kind == "console":
            for example in re.split(r"(?m)^\$ reasoner ", body.replace("\\\n", ""))[1:]:
                line, *shown = example.splitlines()
                output = reasoner(line, status=int("--exit-code" in line)).output
                assert [row for row in shown if row.removesuffix("...").strip() not in output] == [], output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", text(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
