import pytest
import scipy

from juryroom.charts.costs import cost_plot
from juryroom.domain.records import Outcome
from juryroom.store import answers, calls, members, questions

CALL = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
STEPS = [
    {"role": "assistant", "content": None, "tool_calls": [CALL, CALL | {"id": "2"}]},
    {"role": "tool", "tool_call_id": "1", "content": '"role":"assistant"'},
    {"role": "tool", "tool_call_id": "2", "content": "none"},
    {"role": "assistant", "content": "Done"},
]
COSTS = [0.01, 0.02, 0.04, 0.09]


@pytest.fixture
def spent(workspace, jsonl):
    rows = []
    for number, cost in enumerate(COSTS):
        asked = {"question_id": f"q{number}", "question": f"Q{number}?", "tags": "odd" if number % 2 else "even"}
        asked |= {"criterion": "c", "rater": "judge", "value": number % 2, "input_tokens": 100, "output_tokens": number}
        own = {"messages": [{"role": "user", "content": f"Q{number}?"}, *STEPS]}
        rows += [asked | own | {"agent": "tools", "cost": cost, "seconds": 2 if number else None}]
        rows += [asked | {"agent": "local", "answer": "Done"}]
    workspace.import_ratings(jsonl(rows), "s")


def test_each_measure_is_per_answer_and_the_unknown_is_never_zero(workspace, spent, cli):
    found = workspace.costs("s")
    tools, local = (found.agents[found.agents.agent == name].set_index("measure") for name in ("tools", "local"))
    assert tools.value.tolist() == pytest.approx([0.04, 101.5, 100, 1.5, 2, 2, 2])
    assert (
        0 < tools.low["cost"] < 0.02
        and tools.high["cost"] > scipy.stats.ttest_1samp(COSTS, 0).confidence_interval().high
    )
    assert tools.total["cost"] == pytest.approx(0.16)
    assert (tools.n["seconds"], tools.unknown["seconds"]) == (3, 1)
    assert list(local.index[local.value.isna()]) == ["cost", "seconds", "steps", "tool_calls"]
    assert found.known[0] == "tokens"
    assert workspace.costs("s", tags=["ODD"], agents=["tools"]).of("cost").value.tolist() == pytest.approx([0.055])
    [dot] = cost_plot(workspace.scores("s"), found.of("cost"), "Pass rate", "Cost", (0, 1)).data
    assert (dot.name, dot.x, dot.y) == ("tools", pytest.approx((0.04,)), (0.5,))
    assert dot.error_x.array[0] > 0 < dot.error_y.arrayminus[0]
    assert cli("scores", "--set", "s", "--cost", "--json")[1]["agents"][7]["per_answer"]["value"] is None
    assert "unknown: no price is known" in cli("scores", "--set", "s", "--cost")[1]


def test_failed_attempts_count_where_they_were_paid_for(workspace, spent):
    paid, refused = Outcome("failed", "The reply was empty", cost=0.1), Outcome("failed", "Rate limit")
    with questions.editing(workspace._database, "s") as (tables, set_id):
        first, second = (one.variant_id("original") for one in questions.current(tables, set_id)[:2])
        agent = members.named(tables, "agents", set_id, {"tools": {}})["tools"]
        answers.add_answers(
            tables, set_id, [answers.Answer(first, agent, 1, paid), answers.Answer(second, agent, 2, paid)]
        )
        about = {"variant_id": first, "repeat": 1}
        calls.add(tables, [calls.row("run", agent, "q0", outcome, about) for outcome in (paid, paid, refused)])
    found = workspace.costs("s", agents=["tools"])
    [own] = found.of("cost").itertuples()
    assert (own.total, own.n) == (pytest.approx(0.16 + 0.3), 5)
    assert "1 failed attempt of tools reported no cost, so it may have cost more." in found.notes
