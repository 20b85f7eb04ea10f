import krippendorff
import numpy as np
import pytest

from juryroom import JuryroomError
from juryroom.domain.estimates import estimates_in


def test_a_round_takes_the_next_drawn_items_that_are_not_private(mixed, items):
    mixed.draw("s", count=4, seed=3)
    mixed.start_live_round("s", count=12)
    drawn = [item for item in mixed.drawn("s")["item"] if item not in items[1]]
    assert list(mixed.live_round().items) == drawn and len(drawn) == 12
    with pytest.raises(JuryroomError, match="is under way"):
        mixed.start_live_round("s")


def test_nothing_shows_a_verdict_before_the_reveal(mixed, items):
    [item, later, *_], _ = items
    mixed.start_live_round("s", items=[item, later])
    ana = mixed.as_guest("Ana")
    ana.label_live("Ana", item, "fail", note="Too short")
    ana.label_live("Ana", item, "pass")
    held = mixed.live_round()
    assert (held.answered, held.revealed, held.case.answers[0][0]) == (("Ana",), False, "")
    assert held.case.ratings.empty and ana.case(item, "s").ratings.empty and mixed.labels("s").empty
    assert mixed.kept_blind("s") == {item, later}
    with pytest.raises(JuryroomError, match="in the live round"):
        mixed.label("Bo", {later: 1}, "s", revealed=True)
    mixed.reveal_live(item)
    mixed.reveal_live(item)
    assert list(ana.live_round().case.ratings.rater) == ["strict", "kind", "Ana"]
    assert mixed.labels("s")[["value", "seen", "revealed"]].to_numpy().tolist() == [["1", False, True]]
    assert mixed.kept_blind("s") == {later}


def test_labels_count_at_the_gate_and_later_ones_are_not_blind(mixed):
    mixed.start_live_round("s", count=3)
    first, second, third = mixed.live_round().items
    assert not {first, second, third} & set(mixed.to_label("Bo", "s")["item"])
    with pytest.raises(JuryroomError, match="Nobody has answered"):
        mixed.reveal_live(first)
    mixed.label_live("Ana", first, 0)
    mixed.reveal_live(first)
    with pytest.raises(JuryroomError, match="revealed before yours"):
        mixed.label_live("Bo", first, 1)
    mixed.advance_live(first)
    for late in (lambda: mixed.advance_live(first), lambda: mixed.label_live("Bo", first, 1)):
        with pytest.raises(JuryroomError, match="at another item"):
            late()
    mixed.label_live("Ana", second, 1)
    mixed.end_live_round()
    assert [item for item in mixed.to_label("Bo", "s")["item"] if item in (first, second, third)] == [third, second]
    mixed.label("Bo", {first: 1, second: 1}, "s")
    how = mixed.labels("s")[["seen", "revealed"]].to_numpy().tolist()
    assert how == [[False, True], [False, False], [True, False], [False, False]]
    drawn = mixed.drawn("s").set_index("item")
    assert (drawn.label[first], drawn.seen[first], drawn.waiting[third]) == ("fail", False, True)
    assert list(mixed.gate("s").labels) == [2, 2]


def test_the_agreement_counts_blind_labels_on_revealed_items(mixed, items, few_resamples):
    chosen = items[0][:14:2]
    said = {"Ana": [1, 1, 0, 1, 0, 1], "Bo": [1, 0, 0, 1, None, 1], "Cy": [1, 1, 0, 0, 0, 1]}
    mixed.start_live_round("s", items=chosen)
    assert estimates_in(mixed.live_agreement().raw)[0].reason
    for place, item in enumerate(chosen[:6]):
        for name, verdicts in said.items():
            mixed.label_live(name, item, verdicts[place])
        mixed.label_live("Di", item, 0, seen=True)
        mixed.reveal_live(item)
        mixed.advance_live(item)
    mixed.rule(chosen[0], 0, "s")
    mixed.label_live("Ana", chosen[6], 0)
    mixed.end_live_round()
    found, table = mixed.live_agreement(), np.array(list(said.values()), dtype=float)
    assert list(found.raw.rater) == ["people", "strict", "kind"] and list(found.raw.n) == [6, 6, 6]
    assert found.raw.value[0] == pytest.approx((4 + 2 / 3) / 6)
    assert found.alpha.value[0] == pytest.approx(krippendorff.alpha(table, level_of_measurement="nominal"))
    strict = np.array([float(case.ratings.value[0]) for case in mixed.cases(chosen[:6], "s")])
    assert found.raw.value[1] == pytest.approx((table == strict).sum() / 17)


def test_a_pair_is_shown_in_one_order_to_all_and_stored_as_it_was_shown(workspace, file):
    rows = [f"q{i},Q{i}?,ant,Yes {i},bee,No {i},c,j,A" for i in range(6)]
    header = "question_id,question,agent_a,answer_a,agent_b,answer_b,criterion,rater,value"
    workspace.import_ratings(file("\n".join([header, *rows])), "s")
    workspace.start_live_round("s", items=list(workspace.disagreements("s", agreed=True)["item"]))
    orders = []
    while (held := workspace.live_round()).item:
        orders += ["BA" if held.swapped else "AB"] * 2
        for name in ("Ana", "Bo"):
            workspace.label_live(name, held.item, "A", shuffled=True)
        workspace.advance_live(held.item)
    assert list(workspace.labels("s").order) == orders and set(orders) == {"AB", "BA"}


def test_bad_input_starts_and_stores_nothing(mixed, items):
    before = mixed.revision()
    for options in ({"items": items[1][:1]}, {"items": ["none"]}, {"items": []}, {"count": 0}, {"count": 2.5}):
        with pytest.raises(JuryroomError, match=r"live.round"):
            mixed.start_live_round("s", **options)
    with pytest.raises(JuryroomError, match="No live round"):
        mixed.end_live_round()
    assert (mixed.revision(), mixed.live_round()) == (before, None)
    mixed.start_live_round("s", items=items[0][:1])
    for name, verdict, why in (("Ana", "maybe", "not on the scale"), ("Strict", 1, "not a person")):
        with pytest.raises(JuryroomError, match=why):
            mixed.label_live(name, items[0][0], verdict)
    assert mixed.live_round().answered == ()
    mixed.tag_questions([mixed.live_round().case.question.key], "s", split="private")
    assert mixed.live_round().case is None


def test_the_commands_hold_a_round(mixed, cli, few_resamples):
    _, held, _ = cli("live", "start", "--set", "s", "--count", 1, "--json")
    assert cli("live", "label", "Ana", held["item"], "pass")[0] == 0
    assert cli("live", "label", "Bo", held["item"], "--skip")[0] == 0
    assert "Answered: Ana, Bo" in (before := cli("live", "show")[1]) and "pass" not in before
    assert "Ana: pass\nBo: skipped" in cli("live", "reveal")[1]
    _, ended, _ = cli("live", "next", "--json")
    assert (ended["item"], ended["shown"], ended["raw"][1]["raw"]["n"]) == (None, [held["item"]], 1)
    assert cli("live", "end") == (1, "", "No live round is under way.\n")
