"""The user's own files stay, and a killed writer's drafts do not."""

import subprocess
import sys
import threading

import pytest

from juryroom import JuryroomError, Workspace, scratch
from juryroom.store import locks

KILLED = """
import os, pathlib, sys, juryroom
workspace = juryroom.Workspace()
pathlib.Path.replace = lambda *_: os._exit(9)
getattr(workspace, sys.argv[1])(*sys.argv[2:])
"""
HOLDER = """
import pathlib, sys
from juryroom.store.locks import turn
with turn(pathlib.Path(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""
RUN = ["--agent", "openai/agent", "--judge", "rule/contains"]
WRITERS = {
    "out.csv": ["export", "questions", "--set", "s"],
    "rubric.toml": ["export", "rubric", "--name", "correctness"],
    "report.md": ["report", "--set", "s"],
    "study.toml": ["study", "save", "--set", "s", *RUN],
    "mine.duckdb": ["workspace", "backup"],
}


@pytest.mark.parametrize("name", WRITERS)
def test_only_a_file_that_is_as_juryroom_wrote_it_is_replaced(filled, file, cli, server, name):
    filled("First?")
    mine = file("mine", name)
    command = [*WRITERS[name], mine, *(["--base-url", server.url] if "study" in name else [])]
    code, _, refusal = cli(*command)
    assert (code, "--force" in refusal, mine.read_text()) == (1, True, "mine")
    assert (cli(*command, "--force")[0], cli(*command)[0]) == (0, 0)
    mine.write_bytes(edited := mine.read_bytes() + b"\nMy note")
    assert (cli(*command)[0], mine.read_bytes()) == (1, edited)


def test_a_study_writes_neither_file_if_its_questions_would_replace_one(filled, file, server, tmp_path):
    mine = file("mine", "study.questions.jsonl")
    with pytest.raises(JuryroomError, match=r"study\.questions\.jsonl exists"):
        filled("First?").save_study(
            tmp_path / "study.toml", "s", agents=["openai/agent"], judges=["rule/contains"], base_url=server.url
        )
    assert (mine.read_text(), (tmp_path / "study.toml").exists()) == ("mine", False)


def test_the_next_opening_clears_dead_drafts_and_spares_live_ones(filled, tmp_path):
    workspace = filled("First?")
    backup, out = workspace.back_up(), tmp_path / "out"
    out.mkdir()
    for call in (["back_up", out], ["restore_backup", backup], ["export_questions", out / "q.csv", "s"]):
        assert subprocess.run([sys.executable, "-c", KILLED, *call]).returncode == 9
        assert list(tmp_path.rglob(".juryroom-part-*/*"))
        with scratch.folder_in(out) as live:
            Workspace()
            assert live.is_dir()
        assert not list(tmp_path.rglob(".juryroom-part-*"))
    (earlier := workspace.path / "backups" / ".part-abcd1234").mkdir()
    (earlier / "draft.duckdb").touch()
    assert (list(Workspace().questions("s").question), earlier.exists()) == (["First?"], False)


def test_a_wait_says_whom_it_is_for_while_it_lasts(workspace, monkeypatch):
    said = []
    monkeypatch.setattr(locks, "_QUIET_SECONDS", 0.05)
    command = [sys.executable, "-c", HOLDER, workspace.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        told = threading.Semaphore(0)
        monkeypatch.setattr(locks._log, "warning", lambda text: (said.append(text), told.release()))
        # The second waits behind the first, and still names the process that both wait for.
        waiting = [threading.Thread(target=Workspace) for _ in range(2)]
        for thread in waiting:
            thread.start()
            assert told.acquire(timeout=60)
    for thread in waiting:
        thread.join()
    assert [f"Waiting for process {holder.pid} " in text for text in said[:2]] == [True, True]
