import random
import runpy
from itertools import permutations, product

import numpy as np
import pytest

from juryroom import JuryroomError
from juryroom.domain.records import Question
from juryroom.errors import Stopped
from juryroom.features.contamination import arrangements
from juryroom.stats.ordering import rotation_test, same_slot_test, suspect_p
from pages import labelled, press, ran, show, words
from paths import ROOT
from scripted import Reply, wait_until


def test_both_tests_match_enumeration():
    rows = [[1, 0, 0], [1, 1, 0], [0, 1, None], [1, 1, 1], [1, 0, 1]]
    picks = product(*([verdict for verdict in row if verdict is not None] for row in rows))
    test = same_slot_test([*rows, [None, 1, 0], [1, None, None]])
    assert (test.n, test.p) == (5, pytest.approx(np.mean([sum(pick) >= 4 for pick in picks])))
    table, keys = np.random.default_rng(0).normal(size=(6, 3)), [0, 1, 2, 0, 0, 1]
    sums = [table[range(6), [*a, *b]].sum() for a in permutations(keys[:3]) for b in permutations(keys[3:])]
    test = rotation_test([*table, [1, None, 0]], [*keys, 0], subjects="aaabbbb")
    assert (test.n, test.expected) == (6, pytest.approx(np.mean(sums) / 6))
    assert test.p == pytest.approx(np.mean(np.array(sums) >= sums[0] - 1e-9), abs=0.02)
    assert "one position" in rotation_test(table, [0] * 6).reason
    assert suspect_p([[1, 0, 0], [1, 1, 0], [None, 1, 0]], ["aaa"] * 3, 0.2) == pytest.approx([2 / 7, 3 / 7, None])


def test_position_bias_raises_no_alarm_and_memory_does(few_resamples):
    simulate = runpy.run_path(str(ROOT / "benchmarks" / "order.py"))["simulate"]
    rng = np.random.default_rng(0)
    _, _, alarms, suspects, _ = np.mean([simulate(rng, 2, 0.55, 0, 0, questions=60) for _ in range(120)], axis=0)
    assert alarms <= 0.08 and suspects <= 0.05
    assert np.mean([simulate(rng, 2, 0.25, 0.2, 0)[2] for _ in range(30)]) >= 0.75


@pytest.mark.parametrize(
    ("choices", "why"),
    [
        ("Cat|Dog|All of the above", "refers"),
        ("Cat|Dog|Both (A) and (B)", "refers"),
        ("Cat|Dog|None of these.", "refers"),
        ("-5 °C|1/2 °C|20 °C|1,000 °C", "natural"),
        ("Friday|Wednesday|Monday", "natural"),
        ("True|False", "natural"),
        ("Cat|Cat|Dog", "equal"),
        ("Cat|Dog|Elk", "alphabetical"),
        ("7|3|9", None),
        ("Vitamin C|A dog|All Saints", None),
    ],
)
def test_options_that_cannot_be_reordered(choices, why):
    found = arrangements.obstacles([Question("q", "Which?", choices=tuple(choices.split("|")))])
    assert why in found["q"] if why else not found


@pytest.mark.parametrize(("options", "count"), [(2, 2), (3, 6), (4, 24), (5, 25), (10, 20), (25, 25)])
def test_orders_are_distinct_and_even_over_the_slots(options, count):
    question = Question("q", "Which?", choices=tuple(map(str, range(options))))
    orders = arrangements.orders(question, "B", 24)
    assert len(set(orders)) == len(orders) == count and orders[0] == "".join(sorted(orders[0]))
    assert set(np.bincount([order.index("B") for order in orders])) == {count // options}
    assert set(arrangements.orders(question, "B", 7)) <= set(orders)


@pytest.fixture
def quiz(workspace, file, server):
    """`parrot` is right in the original order, and like the others guesses elsewhere. `sage` is always right."""
    lines, known = ["id,question,reference,choices"], set()
    for number in range(24):
        options = random.Random(number).sample(["elm", "oak", "fir", "ash", "yew"], 2)
        options.insert(number % 3, "gum")
        lines.append(f"q{number},Tree {number}?,{'ABC'[number % 3]},{' | '.join(options)}")
        known.add(Question("", f"Tree {number}?", choices=tuple(options)).prompt())
    workspace.import_questions(file("\n".join(lines)), "s")

    def script(model, prompt):
        sure = model == "sage" or (model == "parrot" and prompt in known)
        return "gum" if sure else f"Answer: {random.Random(prompt).choice('AAABC')}"

    server.script = script
    return {"set_name": "s", "base_url": server.url}


def test_a_parrot_is_told_from_a_guesser_and_a_sage(workspace, quiz, cli):
    for agent in ("parrot", "guesser", "sage"):
        assert workspace.check_order(agent, **quiz).made == 144
    parrot, _, sage = checks = workspace.order_checks("s")
    assert [check.finding.status for check in checks] == ["evidence", "no evidence", "inconclusive"]
    assert (parrot.rotation.observed, parrot.same_slot.observed, sage.gap.value) == (1, 1, 0)
    assert parrot.gap.value == pytest.approx(1 - parrot.accuracy.value[1])
    assert cli("answer-order", "--set", "s", "--json")[1][0]["finding"]["status"] == "evidence"
    assert "Same-slot test" in words(show("contamination", set="s", contamination="order", order_of="parrot"))
    assert len(workspace.agents("s")) == 0


def test_the_page_turns_to_the_result_of_the_check_that_it_launched(workspace, quiz, server):
    workspace.check_order("parrot", **quiz, count=2)
    workspace.save_agent("sage", {"model": "openai/sage", "base_url": server.url})
    app = press(show("contamination", set="s"), "See the figures")
    assert labelled(app.selectbox, "Result for")[0].value == "parrot"
    press(ran(labelled(app.selectbox, "Agent to check")[0].set_value("sage")), "Check")
    wait_until(lambda: workspace.check_progress("order", "s").state == "done")
    assert labelled(ran(app).selectbox, "Result for")[0].value == "sage"


def test_missing_replies_are_never_wrong_and_failed_ones_are_asked_again(workspace, server, quiz, cli):
    lost = {"Tree 3?": Reply("no", 400), "Tree 4?": "I cannot say."}
    server.script = lambda _, prompt: lost.get(prompt.partition("\n")[0], "gum")
    command = "answer-order", "--set", "s", "--agent", "sage", "--base-url", server.url
    assert cli(*command)[0] == 1
    [check] = workspace.order_checks("s")
    assert (check.failed, check.unreadable, check.rotation.n, set(check.accuracy.value)) == (6, 6, 22, {1})
    assert check.finding.status == "inconclusive" and "2 for missing replies" in check.finding.evidence
    assert cli(*command, "--dry-run", "--json")[1]["calls"] == 6


def test_a_stopped_check_stores_no_result_and_resumes(workspace, server, quiz):
    def stop(_):
        raise Stopped

    with pytest.raises(Stopped):
        workspace.check_order("guesser", **quiz, on_progress=stop)
    assert workspace.order_checks("s") == []
    workspace.check_order("guesser", **quiz, count=20)
    assert workspace.order_checks("s")[0].finding.status == "inconclusive"
    workspace.check_order("guesser", **quiz)
    assert len(server.requests) == 144


def test_refusals(workspace, file, server, quiz):
    workspace.import_questions(file("question,reference\nWhy?,Because"), "free")
    for options, why in (({"set_name": "free"}, "1 for no options"), ({"orders": 25}, "24"), ({"count": 0}, "count")):
        with pytest.raises(JuryroomError, match=why):
            workspace.check_order("sage", **quiz | options)
    assert server.requests == []
