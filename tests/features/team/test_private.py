"""Work that is given to guests never rests on a question that they cannot see."""

import pickle

import pytest

from juryroom import JuryroomError

SECRET = "zebrafish"


def joined(workspace, name):
    guest = workspace.as_guest(name, browser=f"the browser of {name}")
    guest.join()
    return guest


def waiting(workspace, name):
    queue = workspace.to_label(name, "s")
    return set(queue["item"][~queue.done])


def test_private_items_go_only_to_people_who_can_see_them(mixed, items):
    ana, _ = joined(mixed, "Ana"), mixed.save_annotator("Hal")
    mixed.draw("s", count=20, seed=1)
    drawn = set(mixed.drawn("s")["item"])
    private = drawn.intersection(items[1])
    done = mixed.assign(["Ana", "Hal"], "s", per_item=2)
    assert private and done.added == {"Ana": 20 - len(private), "Hal": 20}
    assert f"{len(private)} private items will have fewer than 2 raters" in done.warning
    assert "Add annotators" not in done.warning
    assert (waiting(ana, "Ana"), waiting(mixed, "Hal")) == (drawn - private, drawn)


def test_an_assignment_that_a_guest_cannot_see_keeps_the_item_from_nobody(mixed, items):
    mixed.draw("s", count=20, seed=1)
    mixed.assign([mixed.save_annotator("Ana")], "s", per_item=1)
    assert waiting(mixed, "Hal") == set()
    ana = joined(mixed, "Ana")
    private = set(mixed.drawn("s")["item"]).intersection(items[1])
    assert waiting(mixed, "Hal") == private != set()
    later = mixed.case(min(waiting(ana, "Ana")), "s")
    mixed.tag_questions([later.question.key], "s", split="private")
    assert later.item in waiting(mixed, "Hal")
    ana.label("Ana", dict.fromkeys(waiting(ana, "Ana"), 1), "s")
    mixed.label("Hal", dict.fromkeys(waiting(mixed, "Hal"), 1), "s")
    assert not mixed.drawn("s").waiting.any() and not mixed.coverage("s").items.open.any()


def test_a_round_takes_private_questions_only_when_asked_and_without_guests(mixed, items):
    shown, hidden = items
    ana, _ = joined(mixed, "Ana"), mixed.save_annotator("Hal")
    for item in hidden[:4] + shown[:2]:
        mixed.rule(item, 1, "s")
    with pytest.raises(JuryroomError, match="left out: 4 private"):
        mixed.start_round(["Ana"], "s", count=3)
    with pytest.raises(JuryroomError, match="leave out Ana"):
        mixed.start_round(["Ana", "Hal"], "s", count=3, private=True)
    mixed.start_round(["Ana"], "s", count=2)
    assert mixed.start_round(["Hal"], "s", count=3, private=True) == 2
    assert mixed.calibration_round("Hal", "s").examples.question.str.contains(SECRET).sum() == 3
    assert (ana.calibration_round("Ana", "s").numbers, ana.calibration_round("Ana", "s").progress) == ((1,), {"Ana": 0})


def test_an_example_that_is_made_private_leaves_its_round_and_the_rest_goes_on(mixed, items):
    ana = joined(mixed, "Ana")
    for item in items[0][:8:2]:
        mixed.rule(item, 1, "s")
    mixed.start_round(["Ana"], "s", count=4)
    gone = mixed.calibration_round("Hal", "s").discussion.examples.set_index("place").loc[2]
    for place in (1, 2):
        ana.score_example("Ana", place, 0, "s")
    mixed.tag_questions([gone.question_id], "s", split="private")
    with pytest.raises(JuryroomError, match="are 1, 3, 4"):
        ana.score_example("Ana", 2, 1, "s")
    ana.score_example("Ana", 3, 1, "s")
    assert ana.calibration_round("Ana", "s").discussion is None
    ana.score_example("Ana", 4, 1, "s")
    for view in (ana, mixed):
        held = view.calibration_round("Ana", "s")
        assert (list(held.examples.place), held.progress) == ([1, 3, 4], {"Ana": 3})
        assert held.discussion.agreement.value[0] == pytest.approx(2 / 3)
        assert gone.question.encode() not in pickle.dumps(held)
    with pytest.raises(JuryroomError, match="the scores stand"):
        ana.score_example("Ana", 4, 0, "s")


def test_no_label_stands_for_private_items_until_the_host_has_labelled_theirs(mixed, items, few_resamples):
    """Every public answer passes and every private one fails, so the true score is 0.75."""
    mixed.draw("s", count=60, seed=1)
    queue, private = list(mixed.to_label("Host", "s")["item"]), set(items[1])
    assert private.intersection(queue[:5]) and private.intersection(queue[5:])
    mixed.label("Host", {item: int(item not in private) for item in queue[:5]}, "s")
    assert not mixed.gate("s").uncovered.any()

    joined(mixed, "Ana").label("Ana", {item: 1 for item in queue[5:] if item not in private}, "s")
    assert list(mixed.gate("s").uncovered) == [20, 20]
    scores = mixed.scores("s")
    assert list(scores.basis) == ["corrected"] * 2 and list(scores.missing) == [10, 10]
    assert (scores.low < 0.75).all()

    mixed.label("Host", {item: 0 for item in queue[5:] if item in private}, "s")
    assert not mixed.gate("s").uncovered.any() and not mixed.scores("s").missing.any()
