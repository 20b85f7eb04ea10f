import io

import pandas as pd
import pytest

from juryroom import JuryroomError, Workspace

GOOD = "id,question,reference,tags\na,Capital of France?,Paris,places\nb,Legs of a spider?,8,animals\n"
WRONG = "id,question,reference,variant:stiff\na,Is zebrafish a fish?,Yes,Pray is it?\nc,A zebrafish has fins?,Yes,\n"
RATINGS = "question_id,agent,criterion,rater,rater_kind,value\n"


def rows(changes):
    return [(one.what, one.field, one.before, one.after) for one in changes.listed]


def test_a_wrong_file_is_previewed_listed_and_undone_to_the_last_row(workspace, file, dump, holding):
    workspace.import_questions(file(GOOD, "good.csv"), "s")
    before, wrong = dump(), file(WRONG, "wrong.csv")
    foreseen = workspace.preview_import(wrong, "s").changes
    assert ("question a", "question", "Capital of France?", "Is zebrafish a fish?") in rows(foreseen)
    assert (dump(), len(workspace.imports("s"))) == (before, 1)

    workspace.import_questions(wrong, "s")
    assert workspace.imports("s")[["number", "source", "summary"]].to_numpy().tolist() == [
        [2, "wrong.csv", "1 question added, 1 changed."],
        [1, "good.csv", "2 questions added."],
    ]
    after, seen = dump(), workspace.undo_import("s", dry_run=True)
    assert (seen.changes, seen.removed, seen.warning) == (foreseen.reversed(), {"question": 1, "question edit": 1}, "")
    assert dump() == after
    assert "juryroom.duckdb" in holding()

    assert workspace.undo_import("s").removed == seen.removed
    assert (dump(), holding(), list(workspace.imports("s").undone)) == (before, [], [True, False])
    with pytest.raises(JuryroomError, match="Import 2 is already undone"):
        workspace.undo_import("s", 2)
    assert "the set goes too" in workspace.undo_import("s").notes[0]
    assert workspace.sets().empty


def test_overwritten_ratings_kinds_and_scores_come_back(workspace, rated, file, dump):
    rated()
    before, scores = dump(), workspace.scores("s")
    wrong = file(f"{RATINGS}q0,ant,c,strict,human,0\nq1,ant,c,new,judge,1\nq1,ant,other,new,judge,1\n")
    workspace.import_ratings(wrong, "s")
    assert not workspace.scores("s").equals(scores)
    done = workspace.undo_import("s")
    assert rows(done.changes) == [
        ("rater strict", "kind", "human", "judge"),
        ("strict on ant's answer to q0", "c", "fail", "pass"),
    ]
    assert str(done).endswith("removed 1 rater, 1 criterion and 2 ratings, and brought back 2 earlier values.")
    assert dump() == before
    assert workspace.scores("s").equals(scores)


def test_a_widened_scale_comes_back_unless_a_later_verdict_needs_it(workspace, votes):
    votes(j=[1, 2, 3], scale="1-3")
    votes(j=[1, 2, 5], scale="1-5")
    workspace.undo_import("s")
    assert list(workspace.criteria("s").scale) == ["ordinal, 1 to 3"]
    votes(j=[1, 2, 5], scale="1-5")
    workspace.rule(workspace.disagreements("s", agreed=True)["item"][0], 4, "s")
    assert "scale of c stays" in workspace.undo_import("s").notes[0]
    assert list(workspace.criteria("s").scale) == ["ordinal, 1 to 5"]


def test_later_work_is_named_and_goes_only_with_a_yes(workspace, file, run, server, dump, holding):
    workspace.import_questions(file(GOOD), "s")
    workspace.import_questions(file(WRONG), "s")
    number = run().number
    workspace.tag_questions(["c"], "s", add=["fish"])
    before = dump()
    with pytest.raises(JuryroomError, match=r"rests on this import.*1 question edit, 3 answers, 3 ratings.*--yes"):
        workspace.undo_import("s")
    assert dump() == before

    workspace.undo_import("s", later_work=True)
    assert holding() == []
    assert list(workspace.questions("s").question) == ["Capital of France?", "Legs of a spider?"]
    server.requests.clear()
    assert (workspace.resume_run(number).questions, server.requests) == (1, [])
    assert (run().state, len(server.requests)) == ("done", 2)


def test_work_that_did_not_need_the_import_stays(workspace, file, run):
    workspace.import_questions(file(GOOD), "s")
    workspace.import_questions(file("id,question,tags\na,Capital of France?,wrong\n"), "s")
    number, scores = run().number, workspace.scores("s")
    assert workspace.undo_import("s").later_work == {}
    assert list(workspace.questions("s").tags[0]) == ["places"]
    assert Workspace().scores("s").equals(scores)
    assert list(workspace.scores("s", run=number).n) == [2]


def test_an_earlier_import_goes_without_the_later_one_unless_they_share_rows(workspace, rated):
    rated(questions=range(4))
    rated(questions=range(4, 8))
    assert workspace.undo_import("s", 1).removed == {"question": 4, "answer": 8, "rating": 16}
    assert (list(workspace.raters("s").name), list(workspace.scores("s").n)) == (["strict", "kind"], [4, 4])
    rated(questions=range(6, 10))
    with pytest.raises(JuryroomError, match="Import 3 had rows that were already stored"):
        workspace.undo_import("s", 2)


def test_undoing_an_imported_sample_takes_its_draw(workspace, rated, file):
    rated()
    labels = "".join(f"q{i},ant,c,Ana,human,1\n" for i in range(6))
    workspace.import_ratings(file(RATINGS + labels), "s", selection="random")
    workspace.draw("s", count=2)
    workspace.undo_import("s", later_work=True)
    assert workspace.draw("s", count=5).added == 5
    assert set(workspace.drawn("s").purpose) == {"validation"}


def test_indicators_templates_and_pasted_text_are_imports_too(workspace, rated, file, dump):
    rated()
    workspace.import_indicators(file("agent,experts\nant,1\nbee,2\n"), "s")
    before = dump()
    workspace.import_indicators(file("agent,experts\nant,9\nbee,0\n"), "s")
    workspace.import_templates(file("name,question,variables,answer\nsum,What is {a} + 1?,a = 1..9,a + 1\n"), "s")
    workspace.import_questions(io.StringIO("Why? | Because"), "s")
    assert list(workspace.imports("s").kind) == ["questions", "templates", "indicators", "indicators", "ratings"]
    for _ in range(3):
        workspace.undo_import("s")
    assert dump() == before


def test_a_set_that_was_made_by_hand_stays(workspace, file):
    workspace.save_questions(pd.DataFrame(), "s")
    with pytest.raises(JuryroomError, match="no import to undo"):
        workspace.undo_import("s")
    workspace.import_questions(file(GOOD), "s")
    workspace.undo_import("s")
    assert workspace.sets().to_numpy().tolist() == [["s", 0]]


def test_the_commands(workspace, file, cli):
    cli("import", "questions", file(GOOD), "--set", "s")
    assert '"Capital of France?"' in cli("import", "questions", file(WRONG), "--set", "s", "--preview")[1]
    assert "imports undo --set s" in cli("import", "questions", file(WRONG), "--set", "s")[2]
    assert [one["number"] for one in cli("imports", "--set", "s", "--json")[1]] == [2, 1]
    assert "would remove 1 question" in cli("imports", "undo", "--set", "s", "--preview")[1]
    workspace.tag_questions(["c"], "s", add=["fish"])
    assert cli("imports", "undo", "--set", "s")[0] == 1
    code, done, _ = cli("imports", "--set", "s", "undo", "2", "--yes", "--json")
    assert (code, done["later_work"], list(workspace.questions("s").id)) == (0, {"question edit": 1}, ["a", "b"])
