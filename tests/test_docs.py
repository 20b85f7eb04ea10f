import re
from pathlib import Path

import pytest

from juryroom import Workspace
from juryroom.cli.commands import _COMMANDS
from juryroom.models.catalog import CATALOG, size_text

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_python_examples_run(capsys):
    for example in re.findall(r"```python\n(.*?)```", page("python.md"), re.DOTALL):
        exec(example, {})
    assert capsys.readouterr().out.count(", n = ") == 4


def test_every_method_command_and_download_is_documented():
    assert [name for name in dir(Workspace) if name[0] != "_" and f"`{name}(" not in page("python.md")] == []
    assert [name for name in _COMMANDS if name.split()[-1] not in page("commands.md")] == []
    assert [name for name, entry in CATALOG.items() if size_text(entry.megabytes) not in page("models.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", path.read_text(encoding="utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
