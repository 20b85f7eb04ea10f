import pytest

from juryroom import JuryroomError

# 100 items on which both judges pass, 60 on which both fail, and 40 on which they differ.
JUDGES = {"a": [1] * 100 + [0] * 60 + [1] * 40, "b": [1] * 100 + [0] * 100}


def waiting(workspace, name="Ann", set_name="s"):
    queue = workspace.to_label(name, set_name)
    return list(queue["item"][~queue.done])


def test_a_draw_takes_from_every_group_and_weighs_each_label_by_its_size(workspace, votes):
    votes(**JUDGES)
    assert str(workspace.draw("s", seed=1)) == "Drew 50 items; 50 now wait for a label."
    workspace.label("Ann", dict.fromkeys(waiting(workspace), 1), "s")
    drawn = workspace.drawn("s")
    groups = drawn.groupby("stratum").agg(n=("item", "size"), size=("stratum_items", "max"), total=("weight", "sum"))
    assert groups.n.to_dict() == {"judges agree on fail": 13, "judges agree on pass": 22, "judges differ": 15}
    assert list(groups["size"]) == list(groups.total.round(9)) == [60, 100, 40]
    assert (drawn.probability * drawn.weight).to_numpy() == pytest.approx(1)
    assert set(drawn.seed) == {1}


def test_a_draw_tops_up_and_the_seed_repeats_it(workspace, votes):
    for name in ("s", "twin"):
        votes(name, **JUDGES)
    workspace.draw("s", seed=7)
    first = waiting(workspace)
    assert workspace.draw("s").added == 0
    workspace.label("Ann", dict.fromkeys(first[:20], 1), "s")
    assert (workspace.draw("s").added, waiting(workspace)[:30]) == (20, first[20:])
    workspace.draw("twin", seed=8)
    assert list(workspace.drawn("twin").question_id) != list(workspace.drawn("s").question_id[:50])


def test_items_ruled_before_the_draw_stand_for_themselves_and_later_ones_keep_their_place(workspace, votes):
    votes(**JUDGES)
    disputed = list(workspace.disagreements("s")["item"])
    for item in disputed[:10]:
        workspace.rule(item, 1, "s")
    workspace.draw("s", seed=1)
    assert not set(waiting(workspace)) & set(disputed[:10])
    for item in disputed[10:39]:
        workspace.rule(item, 0, "s")
    drawn = workspace.drawn("s").query("stratum == 'judges differ'")
    assert set(drawn.stratum_items) == {30}
    assert drawn.seen.sum() >= len(drawn) - 1


def test_the_blind_label_stands_once_the_verdicts_were_shown(workspace, votes):
    votes(**JUDGES)
    workspace.draw("s", count=2, seed=1)
    shown, hidden = waiting(workspace)
    workspace.label("Ann", {shown: 1}, "s", revealed=True)
    workspace.label("Ann", {hidden: 1}, "s")
    for item in (shown, hidden):
        workspace.retract_label("ann", item, "s")
    assert waiting(workspace) == [shown, hidden]
    assert "Ann" not in set(workspace.case(shown, "s").ratings.rater)
    workspace.label("Ann", {shown: 0, hidden: 0}, "s")
    assert list(workspace.labels("s").seen) == [True, False]
    assert list(workspace.drawn("s").score) == [1, 0]


def test_labels_go_in_whole_and_once(workspace, votes):
    votes(**JUDGES)
    workspace.draw("s", count=3)
    one, two, _ = waiting(workspace)
    for name, verdicts, cause in (
        ("Ann", {one: 1, two: "maybe"}, "not on the scale"),
        ("Ann", {one: 1, "nowhere": 1}, "no item"),
        ("a", {one: 1}, "not a person"),
        (" ", {one: 1}, "needs a name"),
    ):
        with pytest.raises(JuryroomError, match=cause):
            workspace.label(name, verdicts, "s")
    assert workspace.labels("s").empty
    for verdict in ("pass", "fail"):
        workspace.label("Ann", {one: verdict, two: None}, "s", submission="click")
    assert workspace.labels("s")[["status", "value"]].fillna("").to_numpy().tolist() == [
        ["rated", "1"],
        ["skipped", ""],
    ]


def test_a_second_person_gets_the_unlabelled_items_first(workspace, votes):
    votes(**JUDGES)
    workspace.draw("s", count=4)
    items = waiting(workspace)
    workspace.label("Ann", {items[0]: 1}, "s")
    assert waiting(workspace, "Bo") == items[1:] + items[:1]
    for name in ("Bo", "Cy"):
        workspace.label(name, {items[0]: 1}, "s")
    assert waiting(workspace, "Di") == items[1:]
