import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

from juryroom import JuryroomError, Workspace
from pages import labelled, press, ran, show, words

JUDGES = {"a": [1] * 60 + [0] * 20, "b": [1] * 40 + [0] * 40}
TEAM = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"]

LABEL_ONE_BY_ONE = """
import sys
from juryroom import Workspace
workspace = Workspace()
print(flush=True)
sys.stdin.readline()
print(workspace.draw("s", count=50).added, flush=True)
sys.stdin.readline()
for item in workspace.drawn("s")["item"][:4]:
    workspace.label(sys.argv[1], {item: 1}, "s", submission=sys.argv[1] + item)
"""


@pytest.fixture
def team(workspace):
    def save(size):
        return [workspace.save_annotator(name) for name in TEAM[:size]]

    return save


def queue(workspace, name):
    items = workspace.to_label(name, "s")
    return list(items["item"][items.assigned & ~items.done])


def test_annotators_are_saved_by_name_and_listed_with_the_set_s_people(workspace, votes, cli):
    votes(judge=[1, 0, 1], person=[1, 1, 0])
    assert cli("annotator", "save", " Ann ", "--field", "medicine", "--experience", "6 years")[1] == "Saved Ann.\n"
    assert workspace.save_annotator("ANN.", experience="7 years") == "Ann"
    assert cli("annotators", "--json")[1] == [{"name": "Ann", "field": "medicine", "experience": "7 years"}]
    assert workspace.annotators("s")[["name", "done"]].to_numpy().tolist() == [["Ann", 0], ["person", 3]]
    for name, cause in (("Judge", "name of a judge"), ("A, B", "without a comma"), ("", "needs a name")):
        with pytest.raises(JuryroomError, match=cause):
            workspace.save_annotator(name)
    cli("annotator", "archive", "person")
    assert (list(workspace.annotators("s").name), list(workspace.annotators(archived=True).name)) == (
        ["Ann"],
        ["person"],
    )
    workspace.save_annotator("person")
    assert list(workspace.annotators().name) == ["Ann", "person"]


@pytest.mark.parametrize(("size", "per_item"), [(4, 2), (6, 3)])
def test_items_are_shared_evenly_over_people_and_over_pairs(workspace, votes, team, size, per_item):
    votes(**JUDGES)
    names = team(size)
    workspace.draw("s", count=60, seed=1)
    done = workspace.assign(names, "s", per_item=per_item)
    assert (done.added, done.warning) == (dict.fromkeys(names, 30), None)
    queues = [set(queue(workspace, name)) for name in names]
    assert set(Counter(item for items in queues for item in items).values()) == {per_item}
    overlaps = [len(one & other) for one, other in combinations(queues, 2)]
    assert max(overlaps) - min(overlaps) <= 2
    assert not any(workspace.assign(names[::-1], "s", per_item=per_item).added.values())


def test_assignment_counts_what_exists_and_warns_of_too_few_raters(workspace, votes, team, cli):
    votes(**JUDGES)
    team(4)
    with pytest.raises(JuryroomError, match="Draw some first"):
        workspace.assign(["Ann"], "s")
    workspace.draw("s", count=4, seed=1)
    done, skipped, ruled, _ = items = list(workspace.drawn("s")["item"])
    for names, given, cause in ((["Ann", "Zed"], None, "no annotator"), (["Ann"], [done, "x"], "no current item")):
        with pytest.raises(JuryroomError, match=cause):
            workspace.assign(names, "s", items=given)
    workspace.label("Ann", {done: 1, skipped: None}, "s")
    workspace.rule(ruled, 1, "s", annotator="Bo")
    _, out, warning = cli("assign", "ann,bo,cy", "--set", "s", "--json")
    assert (out["added"], out["short"]) == ({"Ann": 2, "Bo": 3, "Cy": 4}, 2)
    assert "2 items will have fewer than 3 raters" in warning
    assert workspace.assign(TEAM[:4], "s").added == {"Ann": 0, "Bo": 0, "Cy": 0, "Di": 2}
    assert queue(workspace, "Di") == [skipped, ruled]

    workspace.label("Cy", dict.fromkeys(items[:2], 0), "s")
    assert cli("withdraw", "cy", "--set", "s", "--json")[1] == {"withdrawn": 2}
    workspace.archive_annotator("Di")
    assert queue(workspace, "Di") == queue(workspace, "Cy") == []
    counts = workspace.annotators("s").set_index("name")[["assigned", "open", "done", "skipped"]]
    assert counts.T.to_dict("list") == {"Ann": [2, 2, 1, 1], "Bo": [3, 3, 0, 0], "Cy": [2, 0, 2, 0]}
    _, out, warning = cli("coverage", "--set", "s", "--json")
    assert out["counts"] == {"0": 2, "1": 1, "2": 1, "3+": 0}
    assert warning == "4 of 4 items have labels from fewer than 3 people. The open assignments leave 3 short.\n"


def test_threads_and_processes_at_once_draw_once_and_lose_no_label(workspace, votes):
    votes(**JUDGES)
    # Ann is at two browsers, which send the same submissions.
    names, start = ["Ann", "Ann", "Bo"], threading.Barrier(4)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def together(action):
        def in_thread(own, name):
            start.wait()
            return action(own, name)

        with ThreadPoolExecutor(3) as pool:
            results = pool.map(in_thread, [workspace, workspace, Workspace()], names)
            start.wait()
            for process in (one, other):
                print(file=process.stdin, flush=True)
            return list(results)

    def label(own, name):
        for item in own.drawn("s")["item"][:4]:
            own.label(name, {item: 1}, "s", submission=name + item)

    command = [sys.executable, "-c", LABEL_ONE_BY_ONE]
    with subprocess.Popen([*command, "Bo"], **pipes) as one, subprocess.Popen([*command, "Cy"], **pipes) as other:
        assert one.stdout.readline() == other.stdout.readline() == "\n"
        added = together(lambda own, _: own.draw("s", count=50).added)
        assert sorted(added + [int(process.stdout.readline()) for process in (one, other)]) == [0, 0, 0, 0, 50]
        together(label)
    assert one.returncode == other.returncode == 0
    assert workspace.drawn("s")["item"].nunique() == len(workspace.drawn("s")) == 50
    assert workspace.labels("s").annotator.value_counts().to_dict() == {"Ann": 4, "Bo": 4, "Cy": 4}
    with workspace._database.read() as tables:
        assert tables.rows("SELECT count(*) FROM ratings WHERE seen IS NOT NULL") == [(12,)]


def test_a_round_takes_known_scores_over_the_scale_and_never_an_item_that_waits(workspace, votes, team):
    agreed = [1] * 12 + [2, 2, 3, 3, 4, 4, 5, 5]
    votes(scale="1-5", judge=[3] * 24, person1=[*agreed, 1, 1, 1, 1], person2=[*agreed, 2, 2, 2, 2])
    names = team(3)
    items = workspace.disagreements("s", agreed=True).set_index("question_id")["item"]
    workspace.rule(items["q20"], 1, "s", note="Off topic")
    workspace.assign(["Cy"], "s", items=list(items[[f"q{n}" for n in range(10)]]))
    assert workspace.calibration_round("Ann", "s") is None
    assert workspace.start_round(names[:2], "s", seed=1) == workspace.start_round(names[:2], "s") == 1
    examples = workspace.calibration_round("Cy", "s").discussion.examples
    assert sorted(examples.key) == list("1122334455")
    assert not set(examples["item"]) & set(queue(workspace, "Cy"))
    assert examples.set_index("item").loc[items["q20"], ["key_source", "key_note"]].tolist() == ["ruling", "Off topic"]
    assert workspace.assign(names, "s", items=[items["q20"]], per_item=5).added == {"Ann": 0, "Bo": 0, "Cy": 1}
    with pytest.raises(
        JuryroomError, match=r"has 1 \(left out: 11 still to be labelled blind, 10 used in .* on 9 more"
    ):
        workspace.start_round(names, "s")


def test_a_round_is_scored_alone_and_then_discussed(workspace, votes, team, cli):
    votes(scale="1-5", judge=[3] * 4, person1=[1, 2, 3, 4], person2=[1, 2, 3, 4])
    before = workspace.raters("s"), workspace.scores("s")
    team(3)
    assert cli("round", "start", "Ann,Bo", "--count", 4, "--set", "s", "--json")[1] == {"number": 1}
    keys = workspace.calibration_round("Cy", "s").discussion.examples.set_index("place").key.astype(int)
    workspace.score_example("Bo", 1, keys[1], "s")
    workspace.score_example("Ann", 1, 5, "s")
    for place, key in keys.items():
        _, hidden, _ = cli("round", "show", "Ann", "--set", "s", "--json")
        assert hidden["discussion"] is None
        read = {"question", "references", "answers", "transcripts", "question_steps", "reference_material", "point"}
        assert set(hidden["examples"][0]) == {"place", *read, "weight", "score", "note"}
        cli("round", "score", "ann", place, {1: 4, 2: 3}.get(key, key), "--note", f"Why {key}", "--set", "s")
    found = workspace.calibration_round("Ann", "s")
    assert (found.progress, workspace.calibration_round("Bo", "s").discussion) == ({"Ann": 4, "Bo": 1}, None)
    [first, second, *_] = found.discussion.examples.itertuples()
    assert (first.key, first.scores, first.notes, second.key) == ("1", {"Ann": "4"}, {"Ann": "Why 1"}, "2")
    assert "Ann        0.500 (0.150 to 0.850), n = 4" in cli("round", "show", "Ann", "--set", "s")[1]
    assert list(found.discussion.offsets.value) == [1]
    for name, place, verdict, cause in (
        ("Ann", 1, 5, "the scores stand"),
        ("Cy", 1, 5, "is for Ann, Bo"),
        ("Bo", 5, 5, "from 1 to 4"),
        ("Bo", 2, 6, "not on the scale"),
    ):
        with pytest.raises(JuryroomError, match=cause):
            workspace.score_example(name, place, verdict, "s")
    assert workspace.raters("s").equals(before[0])
    assert workspace.scores("s").equals(before[1])


def test_the_page_shares_out_items(workspace, votes, team):
    assert "Nobody labels yet" in words(show("people"))
    votes(**JUDGES)
    team(2)
    app = press(press(show("people"), "Draw 50"), "Assign")
    assert "Ann 50, Bo 50" in words(app)
    assert "50 items will have fewer than 3 raters" in words(app)
    assert "criterion=c&mode=audit&as=Ann" in app.get("page_link")[0].proto.query_string
    assert labelled(press(app, "Edit").text_input, "Name")[0].value == "Ann"
    assert labelled(app.button, "Withdraw 50 open items")
    assert not labelled(press(show("people"), "Add an annotator").button, "Archive")


def test_the_page_hides_the_key_until_the_last_score_and_keeps_progress(workspace, votes, team):
    votes(judge=[1, 1], person1=[1, 0], person2=[1, 0])
    workspace.start_round(team(2), "s", count=2)
    app = show("people", people="round")
    assert "Say who you are" in words(app)
    app = press(ran(labelled(app.selectbox, "You are")[0].select("Ann")), "Pass")
    assert "Key" not in words(app)
    reloaded = show("people", people="round", **{"as": "ann"})
    assert "Example 2 of 2" in words(reloaded)
    text = words(press(reloaded, "Pass"))
    assert "Ann agrees with the key" in text
    assert "1 of 1 differ" in text and "0 of 1 differ" not in text
