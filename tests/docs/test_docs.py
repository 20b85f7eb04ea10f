import re

import pytest

from commands import every_command
from juryroom import Workspace
from juryroom.models.embedded.catalog import CATALOG, size_text
from paths import ROOT

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_method_command_and_download_is_documented():
    assert [name for name in dir(Workspace) if name[0] != "_" and f"`{name}(" not in page("python.md")] == []
    assert [name for name in every_command() if name.split()[-1] not in page("commands.md")] == []
    assert [name for name, entry in CATALOG.items() if size_text(entry.megabytes) not in page("models.md")] == []


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", path.read_text(encoding="utf-8")):
        target = path.parent / file if file else path
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [path.name for path in (ROOT / "docs").glob("*.md") if f"(docs/{path.name}" not in readme] == []
