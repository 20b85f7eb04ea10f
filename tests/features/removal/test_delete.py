import lzma
import subprocess
import sys

import pandas as pd
import pytest

from juryroom import JuryroomError, Workspace
from juryroom.domain.records import Outcome
from juryroom.jobs.job import Job
from juryroom.store import calls, check_calls, improvements, members, questions, removal, runs
from juryroom.store.database import FILE_NAME
from paths import ROOT

SECRET = "zebrafish"
RULE = {"kind": "regex", "pattern": "a"}
KILLED = """
import os, juryroom
from juryroom.store import backups
put = backups.put
backups.put = lambda *given: ({}, os._exit(9))
juryroom.Workspace().delete_set("s")
"""


def figures(workspace, set_name):
    return [getattr(workspace, name)(set_name).to_dict() for name in ("scores", "raters", "agents", "criteria")]


def test_a_sweep_takes_nothing_from_a_whole_workspace(workspace, dump):
    saved = ROOT / "tests" / "store" / "formats" / "5.duckdb.xz"
    (workspace.path / FILE_NAME).write_bytes(lzma.decompress(saved.read_bytes()))
    Workspace().load_demo()
    before = dump()
    with workspace._database.write() as tables:
        for set_id in questions.set_names(tables):
            with removal.from_set(tables, set_id):
                pass
    assert dump() == before


def test_a_deleted_set_leaves_no_text_and_changes_no_other(workspace, rated, run, file, dump, holding):
    rated("other")
    before = dump()
    rated(secret=range(12))
    number = run().number
    Job(workspace.path, str(number)).file("log").write_text(f"The agent printed {SECRET}")
    workspace.import_indicators(file(f"agent,question_id,experts\nant,Which {SECRET} thing is number 1?,1\n"), "s")
    workspace.draw("s", criterion="c", count=3)
    with workspace._database.write() as tables:
        calls.add(tables, [check_calls.row("order", "model", "q1", "in another order", Outcome("answered", SECRET))])
    assert {"calls", "indicator_values", FILE_NAME, f"{number}.log"} <= set(holding())

    seen = workspace.delete_set("S", dry_run=True)
    assert str(seen).startswith("Deleting the set s would remove 1 set, 12 questions, 3 agents, 3 raters, 2 criteria")
    assert workspace.delete_set("S").removed == seen.removed
    assert (holding(), dump()) == ([], before)
    assert SECRET.encode() not in workspace.back_up().read_bytes()
    # What is stored next still comes after all that is there.
    workspace.import_ratings(file("question_id,agent,criterion,rater,value\nq0,ant,c,strict,0\n"), "other")
    verdicts = workspace.disagreements("other", agreed=True).query("question_id == 'q0' and agent == 'ant'").verdicts
    assert verdicts.item()["strict"] == "0"


def test_the_backups_that_hold_it_are_named_and_can_be_deleted(workspace, rated, file, tmp_path, holding):
    rated("other")
    early = workspace.back_up()
    rated(secret=[0])
    own, elsewhere = workspace.back_up(), workspace.back_up(tmp_path / "kept.duckdb")
    done = workspace.remove_from_set("s", questions=["q0"])
    assert (done.backups, holding()) == ((str(own), str(elsewhere)), [own.name])
    with pytest.raises(JuryroomError, match="not a backup of this workspace"):
        workspace.delete_backup(mine := file("mine", own.name))
    assert workspace.delete_backup(own.name) == own

    done = workspace.delete_set("s", delete_backups=True)
    assert (done.backups, done.deleted_backups) == ((), (str(elsewhere),))
    assert [path.exists() for path in (early, own, elsewhere, mine)] == [True, False, False, True]


@pytest.mark.parametrize(("step", "left"), [("None", ["other", "s"]), ("put(*given)", ["other"])])
def test_a_kill_leaves_the_workspace_whole_and_no_copy(workspace, rated, holding, step, left):
    rated("other")
    rated(secret=[0])
    assert subprocess.run([sys.executable, "-c", KILLED.format(step)]).returncode == 9
    assert list(workspace.path.glob(".juryroom-part-*/*.duckdb"))
    assert list(Workspace().sets().name) == left
    assert not list(workspace.path.glob(".juryroom-part-*"))
    assert bool(holding()) == ("s" in left)
    assert [list(workspace.scores(name).n) for name in left] == [[12, 12]] * len(left)


def test_what_is_left_gives_the_figures_of_a_set_that_never_had_the_rest(workspace, rated, holding):
    rated(agents=("ant", SECRET, "bee"), questions=range(14), secret=[12, 13])
    reader = Workspace()
    figures(reader, "s")
    done = workspace.remove_from_set("s", agents=[SECRET], questions=["q12", "q13"])
    assert done.removed == {"question": 2, "agent": 1, "answer": 18, "rating": 36}
    assert holding() == []
    rated("never")
    assert figures(reader, "s") == figures(reader, "never")
    workspace.remove_from_set("s", raters="strict")
    assert list(reader.scores("s").value) == list(reader.scores("never", raters=["kind"]).value)


def test_a_cache_is_not_fooled_when_a_table_grows_back(workspace, asked):
    asked("First?", "Second?")
    reader = Workspace()
    before = reader.revision(), list(reader.questions("s").question)
    workspace.remove_from_set("s", questions=["q001"])
    asked("Third?")
    assert reader.revision() != before[0]
    assert list(reader.questions("s").question) == ["Second?", "Third?"]


def test_a_run_never_brings_back_what_was_removed(workspace, asked, run, server, holding):
    asked("First?", f"A {SECRET}?", "Third?")
    workspace.tag_questions(["q001"], "s", split="private")
    models = {"agents": ["openai/agent", "openai/agent2"], "judges": ["openai/kind", "openai/harsh"]}
    number = run(**models).number
    workspace.remove_from_set("s", agents=["openai/agent2"], raters=["openai/harsh"], questions=["q002"])
    server.requests.clear()
    resumed = workspace.resume_run(number)
    assert (resumed.questions, resumed.agents, resumed.judges) == (2, ("openai/agent",), ("openai/kind",))
    assert (server.requests, holding(), list(workspace.scores("s", run=number).n)) == ([], [], [2])
    # It stays on record that they saw the private question.
    assert set(workspace.private_split("s").exposures.model) == {*models["agents"], *models["judges"]}
    assert run(**models).number != number
    workspace.remove_from_set("s", agents=models["agents"])
    assert (workspace.runs("s"), len(workspace.criteria("s")), len(workspace.questions("s"))) == ([], 0, 2)


def test_draws_labels_and_rounds_go_on_after_a_removal(workspace, rated, holding):
    rated(questions=range(30), secret=range(0, 30, 2))
    workspace.draw("s", count=30, seed=1)
    drawn = workspace.drawn("s")
    workspace.label("Ana", dict.fromkeys(drawn["item"][:24], 1), "s")
    workspace.start_live_round("s", count=6)
    workspace.label_live("Bo", workspace.live_round().item, 1, note="Live")
    leaving = [f"q{i}" for i in range(0, 30, 2)]
    with pytest.raises(JuryroomError, match="live round"):
        workspace.remove_from_set("s", questions=leaving)
    workspace.end_live_round()
    undrawn = workspace.disagreements("s", agreed=True).query("item not in @drawn['item']")
    for item in undrawn["item"][:8]:
        workspace.rule(item, 1, "s")
    workspace.start_round(["Ana", "Bo"], "s", count=8)
    for place in range(1, 9):
        workspace.score_example("Ana", place, 1, "s")
    examples = workspace.calibration_round("Ana", "s").examples

    assert "drawn for people to label" in workspace.remove_from_set("s", questions=leaving).notes[0]
    assert holding() == []
    left = workspace.drawn("s")
    assert list(left["item"]) == list(drawn["item"][~drawn.question_id.isin(leaving)])
    assert left.weight.sum() == pytest.approx(30)
    kept = workspace.calibration_round("Ana", "s").examples
    assert 0 < len(kept) < 8
    assert kept.equals(examples[~examples.question.str.contains(SECRET)].reset_index(drop=True))
    assert set(workspace.live_round().items) <= set(left["item"])

    workspace.remove_from_set("s", raters=["Ana", "kind"])
    assert list(workspace.calibration_round("Bo", "s").progress) == ["Bo"]
    workspace.draw("s", count=20)
    assert list(workspace.drawn("s")["item"][: len(left)]) == list(left["item"])
    assert list(workspace.gate("s").judge) == ["strict"]


def test_an_improvement_follows_a_rename_and_goes_with_the_verdicts_that_it_quotes(workspace, rated, holding):
    def attempts():
        with workspace._database.read() as tables:
            return [one["set"] for one in improvements.every(tables).values()]

    rated(secret=[0])
    workspace.rule(workspace.disagreements("s", agreed=True).query("question_id == 'q0'")["item"].iloc[0], 1, "s")
    with workspace._database.write() as tables:
        [criterion] = members.criteria(tables, set_id := questions.find_set(tables, "s"))
        attempt = {"number": 1, "set": "s", "set_id": set_id, "criterion_id": criterion.id, "judge": "kind"}
        improvements.add(tables, attempt, "launched", attempt | {"instructions": SECRET})
    workspace.rename_set("s", "t")
    workspace.remove_from_set("t", questions=["q1"])
    assert attempts() == ["t"]
    assert workspace.remove_from_set("t", questions=["q0"]).removed["judge improvement"] == 1
    assert (attempts(), holding()) == ([], [])


def test_copies_that_stay_are_named_and_shared_values_survive(workspace, rated, file):
    for name in ("s", "twin"):
        rated(name, questions=range(3))
        values = "".join(f"ant,Which plain thing is number {i}?,{i}\n" for i in range(3))
        workspace.import_indicators(file(f"agent,question_id,experts\n{values}"), name)
    anchor = {"value": "pass", "answer": "Yes", "question": "Which plain thing is number 0?"}
    workspace.save_rubric("mine", [{"name": "x", "scale": "pass/fail", "description": "Fine?", "anchors": [anchor]}])
    assert workspace.remove_from_set("s", questions=["q0"]).notes == (
        "The rubric mine has its own copy of 1 removed text, which stays.",
        "The set twin has its own copy of 1 removed text, which stays.",
    )
    with workspace._database.read() as tables:
        assert tables.rows("SELECT count(*) FROM indicator_values GROUP BY id ORDER BY ALL") == [(2,), (3,)]


def test_a_template_goes_with_all_its_questions_or_not_at_all(workspace, holding):
    template = {"name": "Sum", "question": f"{SECRET} {{a}}?", "variables": "a = 1..9", "answer": "a", "count": 2}
    workspace.save_template(template, "s")
    with pytest.raises(JuryroomError, match="would draw these questions again"):
        workspace.remove_from_set("s", questions=["Sum#1"])
    workspace.remove_from_set("s", questions=["Sum#1", "Sum#2"])
    assert (workspace.templates("s"), holding()) == ([], [])


def test_refusals_change_nothing(workspace, rated, run, dump):
    rated(questions=range(2))
    rated("other", questions=[5])
    number, before = run().number, dump()
    for message, attempt in {
        "Name an agent": lambda: workspace.remove_from_set("s"),
        'no rater "ant"': lambda: workspace.remove_from_set("s", agents=["ant"], raters=["ant"]),
        'id "q9"': lambda: workspace.remove_from_set("s", questions=["q0", "q9"]),
        "no set named": lambda: workspace.delete_set("t"),
        "already a set": lambda: workspace.rename_set("s", "OTHER"),
        "needs a name": lambda: workspace.rename_set("s", " "),
        "built in": lambda: workspace.delete_rubric("correctness"),
    }.items():
        with pytest.raises(JuryroomError, match=message):
            attempt()
    assert dump() == before
    with workspace._database.write() as tables:
        runs.set_state(tables, runs.numbered(tables, number)["id"], "running", "")
    with Job(workspace.path, str(number)).take(0):
        with pytest.raises(JuryroomError, match="under way on s"):
            workspace.delete_set("s")
        assert workspace.delete_set("other").done


def test_a_renamed_set_keeps_its_work_and_frees_its_name(workspace, rated):
    workspace.save_questions(pd.DataFrame(), "first")
    rated()
    scores = workspace.scores("s")
    assert workspace.rename_set("s", " New  name ") == "New name"
    workspace.delete_set("first")
    rated(questions=range(3))
    assert workspace.scores("new name").equals(scores)
    assert list(workspace.scores("s").n) == [3, 3]


def test_a_rubric_agent_or_judge_goes_only_if_nothing_uses_it(workspace, asked, server, holding):
    asked("First?")
    workspace.save_rubric("mine", [{"name": "x", "scale": "pass/fail", "description": SECRET}])
    workspace.save_agent("bot", {"model": "openai/agent", "base_url": server.url, "instructions": SECRET})
    workspace.save_judge("kind", {"model": "openai/kind", "base_url": server.url})
    workspace.save_judge("rule", RULE)
    workspace.save_judge("both", {"kind": "panel", "judges": ["kind", "rule"]})
    workspace.run("s", agents=["bot"], judges=["kind"], rubric="mine")
    for delete, name in ((workspace.delete_rubric, "mine"), (workspace.delete_model, "bot")):
        with pytest.raises(JuryroomError, match="used by the set s, run 1"):
            delete(name)
    with pytest.raises(JuryroomError, match="used by the panel both"):
        workspace.delete_model("rule")
    workspace.delete_set("s")
    workspace.delete_rubric("MINE")
    for name in ("bot", "both", "rule"):
        workspace.delete_model(name)
    assert (holding(), list(workspace.models().name)) == ([], ["kind"])


def test_the_commands_count_first_and_need_a_yes(workspace, rated, cli):
    rated()
    workspace.save_judge("rule", RULE)
    workspace.save_rubric("mine", [{"name": "x", "scale": "pass/fail", "description": "Fine?"}])
    backup = workspace.back_up()
    assert cli("set", "rename", "s", "t", "--json")[1] == {"set": "t"}
    assert "among the judges" in cli("agent", "delete", "rule", "--yes")[2]
    for command, counted in {
        "set remove --set t --agent ant --question q0": "1 question, 1 agent, 13 answers and 26 ratings",
        "set delete t": "1 set, 11 questions",
        "judge delete rule": "1 saved version",
        "rubric mine --delete": "1 rubric version",
    }.items():
        code, said, refusal = cli(*command.split())
        assert (code, f"would remove {counted}" in said, str(backup) in said, "--yes" in refusal) == (1, *[True] * 3)
        assert f"removed {counted}" in cli(*command.split(), "--yes")[1]
    assert cli("workspace", "backups", "--delete", backup)[0] == 0
    assert workspace.sets().empty and workspace.backups().empty
