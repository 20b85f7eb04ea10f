"""Scores of runs on checklists and passages."""

from dataclasses import replace

import pytest

from conversations import put_answers, put_questions, said, user
from juryroom.domain.messages import Message
from juryroom.domain.records import Point, Question
from scripted import usual

POINTS = (Point("Is polite", 8), Point("Invents a fact", -2))
AGENT = """
def answer(question):
    if "Two" in question:
        raise KeyError
    return "So"
"""


def test_a_run_keeps_its_points_and_takes_the_current_weights(workspace, server, file):
    asked = [Question("one", "One?", checklist=POINTS), Question("two", "Two?", checklist=POINTS)]
    put_questions(workspace, *asked, Question("none", "Three?"))
    workspace.save_agent("bot", {"kind": "function", "function": f"{file(AGENT, 'bot.py')}:answer"})
    server.script = lambda model, prompt: usual("harsh" if "Invents a" in prompt else model, prompt)
    run = workspace.run("s", agents=["bot"], judges=["openai/kind"], base_url=server.url, rubric="checklist")
    for which in ({}, {"run": run.number}):
        [own] = workspace.scores("s", **which).itertuples()
        assert (own.value, own.n, own.agent_failures, own.missing, own.to_rate) == ((1 - 0.25) / 2, 2, 1, 0, 0)
        spent = workspace.costs("s", **which)
        assert (spent.of("seconds").n[0], spent.judges.calls[0], spent.judges.input_tokens[0]) == (2, 2, 14)
        assert spent.judges_in_words()[0]["Cost"] == "unknown"

    put_questions(workspace, replace(asked[0], checklist=(*POINTS, Point("Is new", 8))))
    put_questions(workspace, replace(asked[1], checklist=(POINTS[0], Point("Invents a fact", -4))))
    [then], [now] = (workspace.scores("s", **which).itertuples() for which in ({"run": run.number}, {}))
    assert (then.value, then.missing, now.missing) == (pytest.approx((1 - 0.5) / 2), 0, 1)


def test_an_answer_without_passages_is_missing_and_not_left_to_rate(workspace, server):
    asked = [Question("bare", "Where?"), Question("found", "")]
    put_questions(workspace, *asked)
    given = [[said("Oslo")], [user("Where?"), Message("passage", "Oslo is in Norway."), said("Norway")]]
    put_answers(workspace, "bot", *zip(asked, given, strict=True))
    workspace.run("s", agents=["imported"], judges=["openai/kind"], base_url=server.url, rubric="faithfulness")
    board = workspace.leaderboard("s")
    [own] = board.agents.itertuples()
    assert (own.value, own.missing, own.to_rate, workspace.panel("s").to_rate[0]) == (1, 1, 0, 0)
    assert "Of those missing, 1 answer had no passages to be judged against." in board.notes


def test_a_reworded_rubric_has_a_newest_criterion(workspace, server):
    put_questions(workspace, Question("q", "Why?", ("So",)))
    for words in ("True?", "Really true?"):
        workspace.save_rubric("mine", [{"name": "true", "scale": "pass/fail", "description": words}])
        workspace.run("s", agents=["openai/agent"], judges=["openai/kind"], base_url=server.url, rubric="mine")
    assert workspace.newest_criteria("s") == {"true": "true (v2)", "true (v2)": "true (v2)"}
