"""Imports run as docs/architecture.md says, and the links between the pages resolve."""

import ast
import re
import sys
from collections import Counter
from importlib.util import resolve_name

import pytest
from support import CHECKOUT, DOCS

PACKAGE = CHECKOUT / "ed25519m4"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))]
NOTES = sorted(
    {
        x.resolve()
        for top in ("ed25519m4", "native", "reference", "tests")
        for x in (CHECKOUT / top).rglob("README.md")
    }
)


def ranks():
    """The row of each part in the first table of the page."""
    table = (DOCS / "architecture.md").read_text("utf-8").split("|---|---|\n")[1].split("\n\n")[0]
    return {
        part: rank
        for rank, row in enumerate(table.splitlines())
        for part in re.findall(r"`(\w+)(?:/|\.py)`", row.split("|")[1])
    }


def imports(source, package):
    """The dotted name of everything that a module imports, at its top or later."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def wrong_imports(part, source, package):
    rank = ranks()

    def is_allowed(top, used="", *_):
        if top != "ed25519m4":
            return part != "reference" or top in sys.stdlib_module_names
        if used == part or part == "reference":
            return used == part
        return used == "__version__" or rank.get(used, len(rank)) < rank[part]

    return [name for name in imports(source, package) if not is_allowed(*name.split("."))]


def test_the_page_names_every_part():
    modules = {path.stem for path in PACKAGE.glob("[!_]*.py")}
    packages = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert ranks().keys() == modules | packages


@pytest.mark.parametrize("part", ranks())
def test_a_part_imports_only_from_the_rows_above_it(part):
    paths = [*PACKAGE.glob(f"{part}.py"), *(PACKAGE / part).rglob("*.py")]
    assert paths
    for path in paths:
        package = ".".join(path.parent.relative_to(CHECKOUT).parts)
        assert wrong_imports(part, path.read_text("utf-8"), package) == [], path


@pytest.mark.parametrize(
    ("part", "source"),
    [
        ("meter", "from ed25519m4.checks.fuzz import fuzz"),
        ("meter", "def late():\n from .. import bench"),
        ("bench", "import ed25519m4.checks.trace"),
        ("reference", "import nacl"),
        ("reference", "from ..errors import Error"),
    ],
)
def test_a_wrong_import_is_seen(part, source):
    assert len(wrong_imports(part, source, f"ed25519m4.{part}")) == 1


def test_only_the_decoder_uses_capstone():
    """Its lists of registers and flags have gaps, which the decoder mends for every tool."""
    uses = re.compile(r"^ *(import|from) capstone\b", re.MULTILINE)
    users = [path for path in PACKAGE.rglob("*.py") if uses.search(path.read_text("utf-8"))]
    assert users == [PACKAGE / "image/decoder.py"]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    def resolves(file, _, anchor):
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    return [link for link in links if not resolves(*link.partition("#"))]


@pytest.mark.parametrize(
    "page", [*PAGES, *NOTES, CHECKOUT / "CHANGELOG.md"], ids=lambda x: str(x.relative_to(CHECKOUT))
)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_broken_link_is_seen(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The M3's `timing`\n[a](#the-m3s-timing) [b](page.md#none) [c](none.md)\n")
    assert broken_links(page) == ["page.md#none", "none.md"]


def test_the_readme_lists_every_page():
    readme = prose(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in readme] == []


def test_no_two_sources_share_a_base_name():
    """STM32CubeMX's Makefiles, among others, put every object in one folder."""
    sources = (CHECKOUT / "native").glob("*/**/*.[cS]")
    names = Counter(path.stem.lower() for path in sources)
    assert len(names) > 40 and [name for name, count in names.items() if count > 1] == []
