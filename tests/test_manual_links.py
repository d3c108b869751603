"""The manual's links lead somewhere, and the README's figures are those of their sources."""

import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
README = CHECKOUT / "README.md"
PAGES = [
    README,
    CHECKOUT / "CHANGELOG.md",
    *sorted(CHECKOUT.glob("docs/*.md")),
    *sorted(CHECKOUT.glob("faceage_core/models/*.md")),
]
README_TEXT = README.read_text(encoding="utf-8")
FIGURE = re.compile(r"\[([^\]]+)\]\[([\w-]+)\]")  # as in [4.64][utkface]
DEFINITION = re.compile(r'^\[([\w-]+)\]: (\S+) "(.*)"$', re.MULTILINE)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    """Yield the file and the heading, or "", of each link within the project."""
    text = prose(page)
    targets = re.findall(r"\]\(([^)\s]+)\)", text) + [each[1] for each in DEFINITION.findall(text)]
    for target in targets:
        if "://" not in target:
            path, _, heading = target.partition("#")
            yield (page.parent / path).resolve() if path else page.resolve(), heading


def headings(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def table_rows(text):
    """Yield each row of each table, as its cells under their columns' names."""
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        lines = [line.strip("|").split("|") for line in table.splitlines()]
        header, _, *rows = ([cell.strip() for cell in line] for line in lines)
        yield from (dict(zip(header, row, strict=False)) for row in rows)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_heading(page):
    for path, heading in links(page):
        assert path.exists()
        assert not heading or heading in headings(path), path


def test_each_page_and_picture_is_reached_from_another_page():
    reached = {path for page in PAGES for path, _ in links(page) if path != page.resolve()}
    wanted = {path.resolve() for path in [*PAGES[1:], *CHECKOUT.glob("docs/pictures/*")]}
    assert wanted - reached == set()


@pytest.mark.parametrize(("shown", "name"), FIGURE.findall(README_TEXT))
def test_a_figure_in_the_readme_is_that_of_its_source(shown, name):
    """A link's title has cells that single out the row, and then the column, parted by " / "."""
    ((target, title),) = (each[1:] for each in DEFINITION.findall(README_TEXT) if each[0] == name)
    *keys, column = title.split(" / ")
    rows = table_rows(prose(CHECKOUT / target.partition("#")[0]))
    found = {row[column] for row in rows if column in row and set(keys) <= set(row.values())}
    assert found == {shown}, f"README.md has [{shown}][{name}], but {target} has {found or None}"


def test_the_readme_has_no_figure_without_a_source():
    assert len(FIGURE.findall(README_TEXT)) >= 10
    rest = DEFINITION.sub("", FIGURE.sub("", prose(README))).replace("Python 3.14", "")
    assert re.findall(r"\d+\.\d+|\d+ ?(?:%|x\b|[µm]?s\b|MB|times|years|frames)", rest) == []
