import pytest

from juryroom import JuryroomError
from juryroom.defaults import DEMO_SETS
from juryroom.features.demo import recordings
from juryroom.jobs.job import Job
from juryroom.store import runs
from juryroom.store.registry import TABLES

DEMO = "science-demo"


def counts(workspace):
    with workspace._database.read() as tables:
        return {table: tables.rows(f"SELECT count(*) FROM {table}")[0][0] for table, one in TABLES.items() if one.needs}


def test_every_table_is_in_the_registry(workspace):
    with workspace._database.read() as tables:
        assert sorted(TABLES) == sorted(name for (name,) in tables.rows("SHOW TABLES"))


def test_a_reset_brings_back_the_shipped_demo_and_touches_nothing_else(mixed, items, cli, monkeypatch):
    mixed.draw("s", count=5)
    mixed.rule(items[0][0], 1, "s")
    mixed.load_demo()
    shipped, before, own = counts(mixed), mixed.revision(), mixed.drawn("s")
    mixed.start_live_round(DEMO, count=2)
    mixed.label_live("Ana", item := mixed.live_round().item, 1)
    mixed.reveal_live(item)
    mixed.rule(item, 0, DEMO)
    mixed.set_threshold(0.7, DEMO)
    mixed.fix_reference(item, "Another", DEMO)
    used = counts(mixed)

    code, _, refusal = cli("reset-demo")
    assert code == 1 and "add --yes" in refusal
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(recordings, "load", lambda _: 1 / 0)
        mixed.reset_demo()
    [run] = mixed.runs(DEMO)
    with mixed._database.write() as tables:
        runs.set_state(tables, runs.numbered(tables, run.number)["id"], "running", "")
    with Job(mixed.path, str(run.number)).take(0), pytest.raises(JuryroomError, match="at work on science-demo"):
        mixed.reset_demo()
    assert counts(mixed) == used != shipped

    _, done, _ = cli("reset-demo", "--yes", "--json")
    assert (sorted(done["sets"]), done["spared"]) == (sorted(DEMO_SETS), [])
    assert (counts(mixed), mixed.live_round()) == (shipped, None)
    assert mixed.revision() != before and mixed.drawn("s").equals(own)


def test_the_users_own_set_with_a_demos_name_is_spared(workspace, votes):
    for name in DEMO_SETS:
        votes(name.upper(), j=[1, 0])
    before = workspace.revision()
    done = workspace.reset_demo()
    assert (done.sets, len(done.spared), workspace.revision()) == ((), len(DEMO_SETS), before)
    assert DEMO.upper() in done.note
