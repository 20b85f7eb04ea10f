import json
import lzma
import shutil
from contextlib import contextmanager

import duckdb
import pytest

from juryroom import JuryroomError, Workspace
from juryroom.features.runs import control
from juryroom.features.runs.options import RunOptions
from juryroom.jobs.job import Job
from juryroom.models.agents import code
from juryroom.store import migrations
from juryroom.store.database import FILE_NAME
from paths import ROOT

REFUSED = "you have not agreed to"
BOT = """
from pathlib import Path
Path(__file__).with_suffix(".ran").touch()
def answer(question):
    return "Yes"
"""
RULE = {"judges": ["rule/contains"]}


@pytest.fixture
def as_someone_else(monkeypatch, tmp_path):
    @contextmanager
    def switch():
        with monkeypatch.context() as theirs:
            theirs.setenv("JURYROOM_HOME", str(tmp_path / "their home"))
            yield

    return switch


@pytest.fixture
def bot(file):
    return file(BOT, "bot.py")


def function(bot):
    return {"kind": "function", "function": f"{bot}:answer"}


def waiting(workspace):
    return list(workspace.permissions().query("not agreed").action)


def test_someone_elses_code_is_neither_read_nor_run_until_the_user_agrees(filled, bot, as_someone_else, monkeypatch):
    with as_someone_else():
        (workspace := filled("Is it?")).save_agent("bot", function(bot))
    with monkeypatch.context() as unread:
        unread.setattr(code, "_modules", lambda path: pytest.fail(f"read {path}"))
        assert waiting(workspace) == [f"Run the Python code {bot}:answer"]
        assert list(workspace.models().name) == ["bot"]
        for use in (
            lambda: workspace.try_agent("BOT"),
            lambda: workspace.forecast("s", agents=["bot"], **RULE),
            lambda: workspace.run("s", agents=["bot"], **RULE),
            lambda: workspace.save_study(bot.with_name("study.toml"), "s", agents=["bot"], **RULE),
        ):
            with pytest.raises(JuryroomError, match=r"(?s)bot\.py:answer.*Workspace page.*--agree.*consent\(\)"):
                use()
    assert not bot.with_suffix(".ran").exists()
    workspace.consent()
    assert workspace.run("s", agents=["bot"], **RULE).state == "done"
    workspace.consent(False)
    with pytest.raises(JuryroomError, match=REFUSED):
        workspace.try_agent("bot")


def test_consent_to_someone_elses_code_ends_when_it_or_what_it_imports_changes(filled, file, as_someone_else):
    helper, bot = file("WORD = 'Yes'", "helper_of_bot.py"), file(f"import helper_of_bot{BOT}", "bot.py")
    with as_someone_else():
        (workspace := filled("Is it?")).save_agent("bot", function(bot))
    for changed in (bot, helper):
        workspace.consent()
        assert workspace.run("s", agents=["bot"], **RULE).state == "done"
        bot.with_suffix(".ran").unlink()
        changed.write_text(f"{changed.read_text()}\n# Another copy came.")
        assert waiting(workspace) == [f"Run the Python code {bot}:answer (changed since you agreed)"]
        with pytest.raises(JuryroomError, match="changed since you agreed"):
            workspace.try_agent("bot")
        assert not bot.with_suffix(".ran").exists()

    bot.rename(later := bot.with_name("later"))
    workspace.consent()
    later.rename(bot)
    assert len(waiting(workspace)) == 1


def test_no_key_is_sent_for_a_stored_run_judge_or_panel(filled, server, as_someone_else, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "not to be sent")
    with as_someone_else():
        workspace = filled("Is it?")
        workspace.save_judge("kind", {"model": "openai/kind", "base_url": server.url, "key_variable": "MY_SECRET"})
        workspace.save_judge("inner", {"kind": "panel", "judges": ["kind", "rule/contains"]})
        workspace.save_judge("typed", {"kind": "panel", "judges": [f"openai/harsh@{server.url}", "rule/contains"]})
        workspace.save_agent("site", {"kind": "endpoint", "url": server.url, "key_variable": "MY_SECRET"})
        number = workspace.run("s", agents=[f"openai/agent@{server.url}"], judges=["kind"]).number
    server.requests.clear()
    for use, said in (
        (lambda: workspace.resume_run(number), f"Send questions to {server.url}, for the model openai/agent"),
        (lambda: workspace.try_judge("kind", "s"), f"MY_SECRET to {server.url}"),
        (lambda: workspace.try_judge("inner", "s"), "MY_SECRET"),
        (lambda: workspace.try_judge("typed", "s"), "openai/harsh"),
        (lambda: workspace.try_agent("site"), f"MY_SECRET to {server.url}"),
        (lambda: workspace.forecast_improvement("kind", "s"), "MY_SECRET"),
    ):
        with pytest.raises(JuryroomError, match=REFUSED) as refusal:
            use()
        assert said in str(refusal.value)
    assert server.requests == []
    assert len(waiting(workspace)) == 4
    assert workspace.run_status(number).state == "done"

    # What the user names is their own choice, and agrees to nothing else.
    assert workspace.run("s", agents=[f"openai/agent@{server.url}"], repeats=2, **RULE).state == "done"
    assert len(waiting(workspace)) == 3
    assert {request["key"] for request in server.requests} == {"Bearer none"}


def test_a_stored_run_is_refused_before_a_process_is_started_or_its_scheduler_is_called(
    filled, server, as_someone_else, monkeypatch
):
    monkeypatch.setattr(Job, "spawn", lambda *_: None)
    scheduler, agents = server.url.replace("http", "tcp"), [f"openai/agent@{server.url}"]
    with as_someone_else():
        workspace = filled("Is it?")
        number = control.register(workspace._database, "s", RunOptions(agents=agents, scheduler=scheduler, **RULE))
        assert waiting(workspace) == []
    with pytest.raises(JuryroomError, match=r"(?s)openai/agent.*Dask scheduler"):
        workspace.resume_run(number, wait=False, scheduler=scheduler)
    assert workspace.run_status(number).state == "stopped"
    workspace.run("s", agents=agents, repeats=2, **RULE)
    with pytest.raises(JuryroomError, match="Dask scheduler"):
        workspace.resume_run(number, wait=False, scheduler=scheduler)
    assert workspace.resume_run(number).state == "done"


def test_a_stored_definition_cannot_lend_a_key_to_a_model_that_the_user_names(filled, server, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "not to be sent")
    spec = {"name": "openai/agent", "kind": "served", "source": "openai/agent", "prompts": 1, "base_url": server.url}
    definition = {"kind": "direct", "model": "embedded/smollm2-135m", "key_variable": "MY_SECRET"}
    workspace = filled("Is it?")
    with duckdb.connect(workspace.path / FILE_NAME) as connection:
        sql = "INSERT INTO saved_models (name, role, version, definition, spec) VALUES ('x', 'agent', 1, ?, ?)"
        connection.execute(sql, [json.dumps(definition), json.dumps(spec)])
        connection.execute(sql, ['{"kind": "direct", "model": 7}', "{}"])
    with pytest.raises(JuryroomError, match="MY_SECRET"):
        workspace.run("s", agents=["openai/agent"], base_url=server.url, **RULE)
    assert server.requests == []
    assert waiting(workspace) == [
        'Use settings that Juryroom did not write: {"kind": "direct", "model": 7}',
        f"Send questions and the key in MY_SECRET to {server.url}, for the model openai/agent",
    ]


def test_consent_follows_the_users_own_workspace_and_nothing_else(filled, bot, file, as_someone_else, tmp_path):
    mine = filled("Is it?")
    mine.save_agent("bot", function(bot))
    bot.write_text(f"{BOT}# edited")
    copy = Workspace.from_backup(mine.back_up(), tmp_path / "copy")
    assert copy.try_agent("bot")["text"] == "Yes"

    with as_someone_else():
        copy.save_agent("bot", function(added := file(BOT, "added.py")))
        (theirs := filled("Is it?", folder="theirs")).save_agent("bot", function(bot))
    for source, code_file in ((copy, added), (theirs, bot)):
        shutil.copyfile(source.path / FILE_NAME, mine.path / FILE_NAME)
        assert waiting(mine) == [f"Run the Python code {code_file}:answer"]
        with pytest.raises(JuryroomError, match=REFUSED):
            mine.try_agent("bot")


def test_each_kind_of_thing_is_listed_and_harmless_ones_never_ask(filled, bot, file, as_someone_else, tmp_path):
    with as_someone_else():
        workspace = filled("Is it?")
        workspace.save_judge("digits", {"kind": "regex", "pattern": r"\d"})
        workspace.save_agent("small", {"kind": "react", "model": "embedded/smollm2-135m", "tools": ["calculator"]})
    assert workspace.permissions().empty
    assert list(workspace.try_judge("digits", "s").status) == ["rated"] * 3
    with as_someone_else():
        program = file("{}", "config.json")
        workspace.save_agent("a", {"kind": "react", "model": "anthropic/large", "tools": [f"{bot}:answer"]})
        workspace.save_agent("b", {"kind": "dspy-program", "model": "embedded/some/one", "program": program})
        workspace.save_agent("c", {"model": str(tmp_path)})
    program.unlink()
    assert waiting(workspace) == [
        f"Run the Python code {bot}:answer",
        "Send questions and your anthropic key to anthropic, for the model anthropic/large",
        f"Load the DSPy program {program}, which can run code",
        "Download the model some/one from huggingface.co, and load it",
        f"Load the model in the folder {tmp_path}",
    ]


def test_an_upgrade_gives_no_consent_even_in_the_folder_where_it_was_created(filled, bot, as_someone_else, monkeypatch):
    with as_someone_else():
        (before := filled("Is it?")).save_agent("bot", function(bot))
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, "SELECT 0"])
    assert len(waiting(Workspace(before.path))) == 1

    received = ROOT / "tests" / "store" / "formats" / "3.duckdb.xz"
    (before.path / FILE_NAME).write_bytes(lzma.decompress(received.read_bytes()))
    with pytest.raises(JuryroomError, match=REFUSED):
        Workspace(before.path).resume_run(1)
    Workspace(before.path).consent()
    assert waiting(Workspace(before.path)) == []


def test_with_no_home_to_write_to_a_program_still_uses_what_it_saves(filled, bot, file, monkeypatch, tmp_path):
    monkeypatch.setenv("JURYROOM_HOME", str(file("not a folder")))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (workspace := filled("Is it?")).save_agent("bot", function(bot))
    assert workspace.try_agent("bot")["text"] == "Yes"


def test_the_command(filled, bot, as_someone_else, cli):
    with as_someone_else():
        filled("Is it?").save_agent("bot", function(bot))
    assert f"waiting  Run the Python code {bot}:answer (bot)" in cli("workspace", "consent")[1]
    assert [one["agreed"] for one in cli("workspace", "consent", "--agree", "--json")[1]] == [True]
    assert [one["agreed"] for one in cli("workspace", "consent", "--withdraw", "--json")[1]] == [False]
