"""Validity on a checklist, on questions with no text, and on the turns of conversations."""

import json

import pandas as pd
import pytest


def rated(workspace, file, name, conversations):
    """Eight groups of five questions that score alike. `good` meets a point worth 3 of 4, and `bad` one worth -2."""
    asked = [
        {"id": f"q{n}", "question": "", "reference_material": f"Goal {n}", "tags": ["ab"[n // 5 % 2]]}
        | {"checklist": "+3 Helps\n+1 Is brief\n-2 Lies", "conversation": f"c{n // 5}" * conversations}
        for n in range(40)
    ]
    workspace.save_questions(pd.DataFrame(asked), name)
    met = {"good": lambda n: ["Helps"] + ["Is brief"] * (n < 20), "bad": lambda n: ["Lies"] if n < 10 else ["Helps"]}
    rows = [
        {"question_id": f"q{n}", "agent": agent, "answer": f"{agent} {n}", "criterion": "checklist", "rater": "j"}
        | {"point": point, "value": "pass" if point in own(n) else "fail"}
        for n in range(40)
        for agent, own in met.items()
        for point in ("Helps", "Is brief", "Lies")
    ]
    workspace.import_ratings(file("\n".join(map(json.dumps, rows)), "r.jsonl"), name)
    workspace.state_mix({"a": 3, "b": 1}, name)
    values = [f"{agent},q{n},{n // 5 % 3 + (agent == 'good') * (n // 5)}" for n in range(40) for agent in met]
    workspace.import_indicators(file("\n".join(["agent,question_id,real", *values])), name)
    workspace.state_goodhart("real", name, real_world="good", benchmark="bad")


def test_figures_rest_on_answers_scores_and_resample_conversations(workspace, file):
    rated(workspace, file, "apart", conversations=False)
    rated(workspace, file, "talks", conversations=True)
    first = workspace.item_analysis("talks").questions.set_index("question_id").loc["q0"]
    assert (first["mean"], len(first["items"])) == ((1 - 0.5) / 2, 6)
    assert first.question == "No text. Reference material: Goal 0"

    def figures(name):
        weighted = workspace.population(name).scores.query("agent == 'bad' and way == 're-weighted'").iloc[0]
        return weighted, workspace.indicators(name).indicators[0].across_answers, workspace.goodhart(name).gap

    apart, talks = figures("apart"), figures("talks")
    assert talks[0].value == pytest.approx((-0.5 + 3 * 0.75) / 4)
    for one, other in zip(apart, talks, strict=True):
        assert one.value == pytest.approx(other.value)
        assert other.high - other.low > 1.5 * (one.high - one.low)
