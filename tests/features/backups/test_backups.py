import errno
import io
import lzma
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from juryroom import JuryroomError, Workspace
from juryroom.domain.progress import Progress
from juryroom.jobs.job import Job
from juryroom.store import runs
from juryroom.store.database import FILE_NAME, Database
from paths import ROOT

FORMATS = ROOT / "tests" / "store" / "formats"
KILLED = """
import duckdb, os, sys
connection = duckdb.connect(sys.argv[1])
connection.execute("INSERT INTO sets (id, name) VALUES ('late', 'late')")
os._exit(0)
"""


def asked(workspace):
    return list(workspace.questions("s").question)


def alter(file, sql):
    with duckdb.connect(file) as connection:
        connection.execute(sql)


def leave_a_log(workspace):
    subprocess.run([sys.executable, "-c", KILLED, workspace.path / FILE_NAME], check=True)
    assert (workspace.path / f"{FILE_NAME}.wal").exists()


def old(folder, number):
    folder.mkdir(exist_ok=True)
    (folder / FILE_NAME).write_bytes(content := lzma.decompress((FORMATS / f"{number}.duckdb.xz").read_bytes()))
    return content


def test_a_restore_brings_the_backup_back_and_can_be_undone(filled, tmp_path):
    workspace = filled("First?")
    file = workspace.back_up(tmp_path / "out.duckdb")
    assert file.stat().st_mode & 0o077 == 0
    filled("Second?")
    before = workspace.restore_backup(file)
    assert asked(workspace) == ["First?"]
    assert workspace.backups()[["file", "reason"]].to_numpy().tolist() == [[str(before), "before a restore"]]
    workspace.restore_backup(io.BytesIO(before.read_bytes()))
    assert asked(workspace) == ["First?", "Second?"]
    assert not list(tmp_path.rglob(".juryroom-part*"))


def test_other_data_with_as_many_rows_is_another_revision(filled):
    files = [filled(question, folder=question[0]).back_up() for question in ("A?", "B?")]
    workspace = Workspace()
    assert workspace.restore_backup(files[0]) is None
    watcher = Workspace()
    first = watcher.revision()
    workspace.restore_backup(files[1])
    assert first != watcher.revision() == workspace.revision()
    assert asked(watcher) == ["B?"]
    with pytest.raises(JuryroomError, match="restored from a backup after it was opened"):
        watcher.save_questions(pd.DataFrame({"question": ["Stale?"]}), "s")
    assert workspace.save_questions(pd.DataFrame({"question": ["Fresh?"]}), "s").added == 1


def test_a_backup_during_writes_holds_whole_transactions(filled, tmp_path):
    workspace, done = filled("One?", "Two?"), threading.Event()

    def write():
        count, other = 0, Workspace()
        while not done.is_set() or not count:
            other.save_questions(pd.DataFrame({"question": [f"{count} {half}?" for half in "ab"]}), "s")
            count += 1
        return count

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            files = [workspace.back_up() for _ in range(3)]
        finally:
            done.set()
    assert len(asked(workspace)) == 2 + 2 * writing.result()
    assert len(set(files)) == 3
    for file in files:
        with duckdb.connect(file, read_only=True) as connection:
            [(count,)] = connection.execute("SELECT count(*) FROM questions").fetchall()
        assert count >= 2
        assert count % 2 == 0


def test_the_log_of_a_killed_writer_goes_into_a_backup_and_never_into_a_restored_file(filled, tmp_path):
    workspace = filled("First?")
    early = workspace.back_up()
    leave_a_log(workspace)
    late = workspace.back_up(tmp_path)
    assert not list(tmp_path.glob("*.wal"))
    assert "late" in set(Workspace.from_backup(late, tmp_path / "copy").sets().name)
    before = workspace.restore_backup(early)
    assert list(workspace.sets().name) == ["s"]
    assert "late" in set(Workspace.from_backup(before, tmp_path / "copy").sets().name)


def garble_the_data(file):
    """Only the blocks that hold the questions, which opening the file does not read."""
    with duckdb.connect(file, read_only=True) as connection:
        [(block,)] = connection.execute("SELECT max(block_id) FROM pragma_storage_info('questions')").fetchall()
    with file.open("r+b") as opened:
        opened.seek(3 * 4096 + block * 2**18 + 100)
        opened.write(b"garbled")


SPOILT = {
    "empty": (lambda file: file.write_bytes(b""), "damaged"),
    "text": (lambda file: file.write_text("question\nWhy?\n" * 999), "not a Juryroom workspace"),
    "cut short": (lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]), "damaged"),
    "one block": (garble_the_data, "damaged"),
    "foreign": (lambda file: alter(file, "DROP TABLE juryroom_migrations"), "not a Juryroom workspace"),
    "a table short": (lambda file: alter(file, "DROP TABLE rulings"), "lacks the column rulings"),
    "wrong format": (lambda file: alter(file, "DELETE FROM juryroom_migrations WHERE number > 1"), "damaged"),
    "newer": (lambda file: alter(file, "INSERT INTO juryroom_migrations (number) VALUES (99)"), "newer Juryroom"),
    "view": (lambda file: alter(file, "CREATE VIEW extra AS SELECT 1"), 'will not run: "extra"'),
    "missing": (lambda file: file.unlink(), "There is no file"),
}


def test_a_bad_backup_is_refused_and_nothing_changes(filled, tmp_path):
    workspace = filled("Kept?")
    good = workspace.back_up(tmp_path / "good.duckdb")
    before = (workspace.path / FILE_NAME).read_bytes(), workspace.revision(), sorted(workspace.path.iterdir())
    for name, (spoil, message) in SPOILT.items():
        spoil(file := Path(shutil.copy(good, tmp_path / f"{name}.duckdb")))
        with pytest.raises(JuryroomError, match=message) as refusal:
            workspace.restore_backup(file)
        assert file.name in str(refusal.value)
        assert "-part-" not in str(refusal.value)
    assert ((workspace.path / FILE_NAME).read_bytes(), workspace.revision(), sorted(workspace.path.iterdir())) == before


def test_a_backup_replaces_nothing_that_it_should_not(filled, tmp_path):
    workspace = filled("Kept?")
    good = workspace.back_up(tmp_path / "good.duckdb")
    for out, message in {
        workspace.path / FILE_NAME: "own file",
        tmp_path / "questions.csv": "End the backup's name",
        tmp_path / "nowhere" / "b.duckdb": "Cannot write",
    }.items():
        with pytest.raises(JuryroomError, match=message):
            workspace.back_up(out)
    with pytest.raises(JuryroomError, match="own file"):
        workspace.restore_backup(workspace.path / FILE_NAME)
    content = good.read_bytes()
    garble_the_data(workspace.path / FILE_NAME)
    with pytest.raises(JuryroomError, match=r"damaged.*No backup was written"):
        workspace.back_up(good)
    assert good.read_bytes() == content


def test_a_damaged_workspace_is_restored_and_its_file_kept(filled):
    workspace = filled("Kept?")
    file = workspace.back_up()
    (workspace.path / FILE_NAME).write_bytes(b"ruined" * 9999)
    with pytest.raises(JuryroomError, match="juryroom workspace restore"):
        Workspace()
    restored = Workspace.from_backup(file, workspace.path)
    assert asked(restored) == ["Kept?"]
    [ruined] = restored.backups().query("reason != 'asked for'").file
    assert Path(ruined).read_bytes() == b"ruined" * 9999


def test_no_restore_while_a_job_is_under_way_or_starting(filled):
    workspace = filled("First?")
    file = workspace.back_up()
    filled("Second?")
    lock = Job(workspace.path, "wording").take(0)
    with pytest.raises(JuryroomError, match="under way"):
        workspace.restore_backup(file)
    lock.release()
    with Database(workspace.path).write() as tables:
        runs.report(tables, "a run", Progress("starting"))
    with pytest.raises(JuryroomError, match="under way"):
        workspace.restore_backup(file)
    assert (asked(workspace), len(workspace.backups())) == (["First?", "Second?"], 1)


def test_an_upgrade_is_backed_up_first_and_that_backup_restores(tmp_path):
    content = old(tmp_path / "old", 1)
    workspace = Workspace(tmp_path / "old")
    [kept] = Workspace(tmp_path / "old").backups().itertuples()
    assert (kept.reason, Path(kept.file).read_bytes()) == ("before the upgrade from format 1", content)
    assert Workspace.from_backup(kept.file, tmp_path / "new").sets().equals(workspace.sets())
    assert Path(kept.file).read_bytes() == content


def test_no_upgrade_without_its_backup(tmp_path, monkeypatch):
    def full(source, to):
        Path(to).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    content = old(tmp_path, 4)
    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(JuryroomError, match=r"format 4, and was not upgraded.*No space left"):
        Workspace(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == content
    assert list((tmp_path / "backups").iterdir()) == []


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE sets; CREATE VIEW sets AS SELECT 'id' id, content AS name, now() created FROM read_text('{}')",
        "CREATE MACRO duckdb_views() AS TABLE SELECT content view_name, 'x' database_name FROM read_text('{}')",
    ],
    ids=["view", "macro"],
)
def test_sql_in_the_file_reads_none_of_the_hosts_files(workspace, file, sql):
    alter(workspace.path / FILE_NAME, sql.format(secret := file("the secret", "secret.txt")))
    with pytest.raises(JuryroomError, match="views, macros or triggers"):
        Workspace()
    # Swapped in while the workspace is open, it meets DuckDB's own locks.
    for attempt in (f"FROM read_text('{secret}')", "SET enable_external_access = true", f"LOAD '{secret}'"):
        with (
            pytest.raises((JuryroomError, duckdb.Error), match=r"disabled|locked"),
            workspace._database.read() as tables,
        ):
            tables.rows(attempt)


def test_a_jobs_files_stay_in_the_folder(workspace, file):
    mine = file("mine", "notes.txt")
    Job(workspace.path, "1").file("json").symlink_to(mine)
    Job(workspace.path, "1").file("json").write_text("{}")
    assert mine.read_text() == "mine"
    with pytest.raises(JuryroomError, match="name of a job"):
        Job(workspace.path, "variants-/../../notes").file("txt")


def test_the_commands(filled, cli, tmp_path):
    workspace = filled("First?")
    assert "No backups" in cli("workspace", "backups")[1]
    assert "private questions" in cli("workspace", "backup", tmp_path / "b.duckdb")[1]
    filled("Second?")
    code, done, _ = cli("workspace", "restore", tmp_path / "b.duckdb", "--json")
    assert (code, done["awaiting_consent"], asked(workspace)) == (0, 0, ["First?"])
    assert [one["file"] for one in cli("workspace", "backups", "--json")[1]] == [done["kept"]]
