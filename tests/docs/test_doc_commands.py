"""The docs' examples work as printed. A scripted server stands in for every model that they name."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from juryroom import Workspace
from juryroom.cli.app import parse
from juryroom.models import specs
from juryroom.store.database import FILE_NAME
from paths import ROOT
from scripted import tool_call, usual

README, PAGES = ROOT / "README.md", sorted((ROOT / "docs").glob("*.md"))
SCRIPTED = ("embedded/smollm2", "embedded/flan", "openai/", "anthropic/", "ollama/")


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if kind == language]


def commands(page, language):
    for line in "".join(blocks(page, language)).replace("\\\n", " ").splitlines():
        if found := re.fullmatch(r"(?:\w+=(?:'.*'|\S+) )*juryroom( .*)?", line):
            yield shlex.split(found[1] or "", comments=True)


def an_item(workspace, command):
    if command[0] == "live":
        return workspace.live_round().item
    return workspace.disagreements(command[command.index("--set") + 1], agreed=True)["item"].iloc[0]


@pytest.fixture
def scripted_models(server, monkeypatch):
    real = specs.parse

    def script(model, prompt):
        has_tools = "calculator" in str(server.requests[-1]["messages"])
        return tool_call("submit", answer="42") if has_tools else usual(model, prompt)

    server.script = script

    def stand_in(typed, role, *more, **options):
        if not typed.startswith(SCRIPTED):
            return real(typed, role, *more, **options)
        return replace(real(f"openai/{role}-{typed.rpartition('/')[2]}@{server.url}", role), name=typed)

    monkeypatch.setattr(specs, "parse", stand_in)


def test_the_commands_in_sh_blocks_run(small_models, scripted_models, few_resamples, cli, monkeypatch, tmp_path):
    """Each page starts where the README leaves off, with the demo loaded. A file's first line names it."""
    start, failed, count = Workspace(), [], 0
    start.load_demo()
    for page in [README, *PAGES]:
        if not (every := list(commands(page, "sh"))):
            continue
        shutil.copytree(ROOT / "data" / "examples", tmp_path / page.stem / "data" / "examples")
        monkeypatch.chdir(tmp_path / page.stem)
        for text in blocks(page, "toml"):
            if name := re.match(r"# (\S+\.toml)\n", text):
                Path(name[1]).write_text(text, encoding="utf-8")
        if page != README:
            Path("workspace").mkdir()
            shutil.copy(start.path / FILE_NAME, "workspace")
            monkeypatch.setenv("JURYROOM_WORKSPACE", str(Path("workspace").resolve()))
        for command in every:
            item = an_item(Workspace(), command) if "ITEM" in " ".join(command) else ""
            code, _, refusal = cli(*(word.replace("ITEM", item) for word in command))
            failed += [f"{page.name}: {shlex.join(command)}: {refusal}"] * bool(code)
        count += len(every)
    assert failed == []
    assert count > 60


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_other_commands_have_real_flags_and_the_python_runs(page, few_resamples, monkeypatch, tmp_path):
    for command in commands(page, ""):
        assert parse(command).function
    monkeypatch.chdir(tmp_path)
    for example in blocks(page, "python"):
        exec(example, {})
