import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pytest

from juryroom import JuryroomError, Workspace
from juryroom.store import migrations
from juryroom.store.database import FILE_NAME, Database

WRITER = """
import sys, pandas as pd, juryroom
workspace = juryroom.Workspace()
for n in range(int(sys.argv[2])):
    workspace.save_questions(pd.DataFrame({"question": [f"{sys.argv[1]} {n} {half}" for half in "ab"]}), "s")
    print(n, flush=True)
"""


def writer(name, count):
    return subprocess.Popen([sys.executable, "-c", WRITER, name, str(count)], stdout=subprocess.PIPE, text=True)


def test_processes_and_threads_share_a_new_workspace():
    processes = [writer(f"process {n}", 15) for n in range(3)]

    def write(n):
        workspace = Workspace()
        workspace.save_questions(pd.DataFrame({"question": [f"thread {n}"]}), "s")
        return len(workspace.questions("s"))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write, range(30)))
    assert [(process.communicate()[0].split()[-1], process.returncode) for process in processes] == [("14", 0)] * 3
    questions = Workspace().questions("s")
    assert questions.id.nunique() == questions.question.nunique() == len(questions) == 120


def test_a_killed_writer_loses_nothing_acknowledged_and_tears_nothing(workspace):
    for attempt in range(3):
        with writer(f"try{attempt}", 10_000) as process:
            acknowledged = [process.stdout.readline() for _ in range(2 + attempt)]
            process.kill()
        stored = workspace.questions("s").question.str.startswith(f"try{attempt}").sum()
        assert stored >= 2 * len(acknowledged)
        assert stored % 2 == 0


def test_a_failed_block_stores_nothing(tmp_path):
    database = Database(tmp_path)
    with pytest.raises(ZeroDivisionError), database.write() as tables:
        tables.append("sets", [{"id": "1", "name": "s"}])
        _ = 1 / 0
    with database.read() as tables:
        assert tables.rows("FROM sets") == []


def test_each_migration_is_one_transaction(tmp_path, monkeypatch):
    Workspace(tmp_path).save_questions(pd.DataFrame({"question": ["Kept?"]}), "s")
    released = len(migrations.MIGRATIONS)
    good = [*migrations.MIGRATIONS, "CREATE TABLE good (n INTEGER)"]
    monkeypatch.setattr(migrations, "MIGRATIONS", [*good, "DROP TABLE questions; SELECT error('halfway')"])
    with pytest.raises(duckdb.Error, match="halfway"):
        Database(tmp_path)
    monkeypatch.setattr(migrations, "MIGRATIONS", good)
    assert list(Workspace(tmp_path).questions("s").question) == ["Kept?"]
    with Database(tmp_path).read() as tables:
        assert tables.rows("SELECT max(number), count(*) FROM juryroom_migrations") == [(released + 1, released + 1)]


def make_newer(path):
    with duckdb.connect(path) as connection:
        connection.execute("INSERT INTO juryroom_migrations (number) VALUES (999)")


def make_foreign(path):
    path.unlink()
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE mine (n INTEGER)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (make_newer, "newer Juryroom.*Upgrade"),
        (make_foreign, "not a Juryroom workspace"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(b"not a database" * 999), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:12_288] + b"x" * (path.stat().st_size - 12_288)), "damaged"),
    ],
)
def test_a_workspace_that_cannot_be_read_is_left_untouched(workspace, spoil, message):
    workspace.save_questions(pd.DataFrame({"question": ["Kept?"]}), "s")
    path = workspace.path / FILE_NAME
    spoil(path)
    before = path.read_bytes()
    for opened in (lambda: workspace, Workspace):
        with pytest.raises(JuryroomError, match=message):
            opened().save_questions(pd.DataFrame({"question": ["New?"]}), "s")
    assert path.read_bytes() == before


def test_another_program_holding_the_file_is_named_as_the_cause(workspace):
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", hold, workspace.path / FILE_NAME]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(JuryroomError, match="Another program"):
            workspace.sets()
    assert workspace.sets().empty


def test_a_file_is_no_workspace(file):
    with pytest.raises(JuryroomError, match="cannot be a workspace"):
        Workspace(file("text"))


def test_the_folders_name_is_only_text(tmp_path):
    assert Workspace(tmp_path / "it's; ünïcode [x]*").sets().empty
    with pytest.raises(JuryroomError, match="question mark"):
        Workspace(tmp_path / "why?")
