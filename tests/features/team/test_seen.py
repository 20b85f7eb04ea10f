"""What a guest may be shown before their own verdict, and what is stored of what anyone was shown."""

import pickle

import pytest

from juryroom import JuryroomError, Workspace


def listed(view):
    return set(view.disagreements("s", agreed=True, settled=True)["item"])


def test_a_guest_reads_no_label_on_an_item_that_waits_for_theirs(mixed, few_resamples):
    mixed.draw("s", count=8, seed=1)
    ana = mixed.as_guest("Ana")
    first, second, third, *_ = queue = list(ana.to_label("Ana", "s")["item"])
    mixed.label("Bo", dict.fromkeys(queue, 0), "s", note="Hunch")
    assert ana.withheld("s") == ana.kept_blind("s") == set(queue) == listed(mixed.as_guest()) - listed(ana)
    assert ana.queues("s")["spared"][0] == len(set(queue) & set(mixed.disagreements("s")["item"]))
    assert ana.labels("s").empty and ana.drawn("s").empty and ana.judge_errors("kind", "s").empty
    assert b"Hunch" not in pickle.dumps(ana.cases(queue, "s"))
    ana.label("Ana", {first: 1}, "s")
    for name in ("Cy", "Di"):
        mixed.label(name, {second: 1}, "s")
    mixed.assign([mixed.save_annotator("Cy")], "s", items=[third])
    open_to_ana = ana.to_label("Ana", "s").query("not done")["item"]
    assert ana.withheld("s") == set(open_to_ana) == set(queue[3:])
    assert "Hunch" in list(ana.case(first, "s").ratings.justification)
    assert {first, second, third} & listed(ana) == {first, second}


def test_a_rounds_key_is_withheld_until_the_last_score(mixed, items):
    ana, examples = mixed.as_guest("Ana"), items[0][:4:2]
    for item in examples:
        mixed.rule(item, 1, "s", note="The key")
    mixed.start_round([ana.join()], "s", count=2)
    for place in (1, 2):
        assert not listed(ana) & set(examples) and ana.rulings("s").empty
        assert [case.ruling for case in ana.cases(examples, "s")] == [None, None]
        ana.score_example("Ana", place, 1, "s")
    assert listed(ana) >= set(examples) == set(ana.rulings("s")["item"])
    ana.label("Ana", {examples[0]: 1}, "s")
    assert list(mixed.labels("s").seen) == [True]


def test_what_was_seen_is_stored_and_bars_a_blind_label_or_an_assignment(mixed, items):
    [shown, other, *_], [private, *_] = items
    ana = mixed.as_guest("Ana")
    ana.record_seen("ana", [shown], "s")
    before = mixed.revision()
    ana.record_seen("Ana", [shown], "s")
    for view, item in ((ana, private), (mixed, "nowhere")):
        with pytest.raises(JuryroomError, match="has no item"):
            view.record_seen("Ana", [other, item], "s")
    assert (mixed.revision(), Workspace().seen("ANA", "s"), mixed.seen("Bo", "s")) == (before, {shown}, set())
    assert mixed.assign([ana.join()], "s", items=[shown, other]).added == {"Ana": 1}
    ana.label("Ana", {shown: 1, other: 1}, "s", seen=False)
    assert list(mixed.labels("s").seen) == [True, False]


def test_a_round_prefers_examples_whose_key_nobody_in_it_has_seen(mixed, items):
    ruled = items[0][:12:2]
    for item in ruled:
        mixed.rule(item, 1, "s")
    mixed.record_seen(mixed.save_annotator("Ana"), ruled[:4], "s")
    mixed.start_round(["Ana"], "s", count=2, seed=0)
    assert set(mixed.calibration_round("Hal", "s").discussion.examples["item"]) == set(ruled[4:])


def test_a_note_changes_neither_a_verdict_nor_whether_it_was_blind(mixed, items):
    mixed.draw("s", count=1, seed=2)
    [item] = mixed.drawn("s")["item"]
    for change in (lambda: mixed.annotate_label("Ana", item, "x", "s"), lambda: mixed.annotate_ruling(item, "s")):
        with pytest.raises(JuryroomError, match=r"has no (label|ruling)"):
            change()
    mixed.label("Ana", {item: 0}, "s", revealed=True)
    mixed.annotate_label("ana", item, "Too short", "s")
    assert mixed.labels("s")[["value", "note", "seen", "revealed"]].to_numpy().tolist() == [
        ["0", "Too short", False, True]
    ]
    assert (mixed.drawn("s").label[0], mixed.drawn("s").seen[0]) == ("fail", False)
    mixed.rule(item, 1, "s", cause="judge wrong", annotator="Hal")
    mixed.annotate_ruling(item, "s", note="Long enough")
    assert mixed.rulings("s").to_numpy().tolist() == [[item, "1", "Long enough", "judge wrong", "Hal"]]


@pytest.fixture
def twins(workspace, file):
    """For each question, the items of `ant`, of `bee`, who says the same, and of `cow`, who does not."""
    lines = ["question_id,question,agent,answer,criterion,rater,value"] + [
        f"q{i},Which {i}?,{agent},{word} {i},c,judge,{i % 2}"
        for i in range(4)
        for agent, word in (("ant", "This"), ("bee", "This"), ("cow", "That"))
    ]
    workspace.import_ratings(file("\n".join(lines)), "s")
    every = workspace.disagreements("s", agreed=True)
    return every.pivot(index="question_id", columns="agent", values="item").to_numpy().tolist()


def test_the_verdicts_on_a_copy_count_as_seen(workspace, twins):
    shown, ruled, revealed, labelled = twins
    workspace.record_seen("Ana", [shown[0]], "s")
    assert workspace.seen("Ana", "s") == set(shown[:2])
    workspace.rule(ruled[0], 1, "s", annotator="Ana")
    workspace.label("Ana", {revealed[0]: 1}, "s", revealed=True)
    workspace.label("Ana", {labelled[0]: 1}, "s")
    workspace.label("Ana", {item: 1 for own in twins for item in own[1:]}, "s")
    assert set(workspace.labels("s").query("seen")["item"]) == {shown[1], ruled[1], revealed[1]}


def test_a_copy_is_withheld_like_the_item_that_waits(workspace, twins):
    ana, (item, copy, _) = workspace.as_guest("Ana"), twins[0]
    workspace.assign([ana.join()], "s", items=[item])
    assert ana.withheld("s") == workspace.kept_blind("s") == {item, copy} == listed(workspace) - listed(ana)
    assert ana.case(copy, "s").ratings.empty
    ana.label("Ana", {item: 1}, "s")
    assert ana.withheld("s") == set()
