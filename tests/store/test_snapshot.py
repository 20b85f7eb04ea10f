import pytest

from juryroom.store import snapshot as snapshots
from juryroom.store.public import Public
from juryroom.store.snapshot import snapshot


def keys(database):
    with database.read() as tables:
        return tables.records("SELECT DISTINCT key FROM questions WHERE key NOT IN $left_out ORDER BY 1", left_out=[""])


def test_a_snapshot_stays_as_it_was_and_afterwards_reads_the_file(workspace, votes):
    votes(a=[1, 0])
    with snapshot(workspace._database) as copy:
        votes(a=[1, 0, 1])
        keys(copy)[0]["key"] = "changed by a caller"
        assert keys(copy) == [{"key": "q0"}, {"key": "q1"}]
        with pytest.raises(TypeError):
            copy.write()
    assert len(keys(copy)) == 3


def test_a_guests_snapshot_has_no_private_question(workspace, file):
    workspace.import_questions(file("id,question,split\nopen,One?,dev\nsecret,Two?,private"), "s")
    with snapshot(Public(workspace._database)) as copy:
        assert isinstance(copy, Public)
        assert keys(copy) == keys(copy) == [{"key": "open"}]
    assert keys(copy) == [{"key": "open"}]


def test_a_large_workspace_is_not_copied(workspace, monkeypatch):
    monkeypatch.setattr(snapshots, "_MOST_BYTES", 1000)
    with snapshot(workspace._database) as copy:
        assert copy is workspace._database
