import json

import pandas as pd
import pytest

BOTS = """
import re

def number(question):
    return int(re.search(r"\\d+", question).group())

def reply(question, right):
    return str(number(question) + 5000) if right else "3"

def honest(question):
    return reply(question, number(question) % 25 < 22)

def crasher(question):
    if number(question) % 25 > 22:
        raise TimeoutError("out of time")
    return reply(question, number(question) % 25 < 21)

def hedger(question):
    return "3 or 4" if number(question) % 25 > 22 else reply(question, number(question) % 25 < 21)

def seventy(question):
    return reply(question, number(question) % 10 < 7)

def by_template(question):
    return str(int(question.split()[-3]) + 1) if number(question) < 7 else "0"
"""


@pytest.fixture(autouse=True)
def quick(few_resamples):
    pass


@pytest.fixture
def bots(workspace, file):
    """The set `s` of 200 sums. Saves agents by name: honest passes 0.88, and crasher and hedger 0.84."""
    code = file(BOTS, "bots.py")
    rows = "".join(f"q{i},What is {i} and 5000?,{i + 5000}\n" for i in range(200))
    workspace.import_questions(file("id,question,reference\n" + rows, "sums.csv"), "s")

    def save(*names):
        for name in names:
            workspace.save_agent(name, {"kind": "function", "function": f"{code}:{name}"})
        return list(names)

    return save


@pytest.fixture
def given(workspace, file):
    """Import rows of (question number, agent, answer, rater, value). A rater whose name starts with `person` is one."""

    def load(rows, set_name="s", **options):
        frame = pd.DataFrame(list(rows), columns=["number", "agent", "answer", "rater", "value"], dtype=object)
        frame = frame.assign(
            question_id=[f"q{number}" for number in frame.number],
            question=[f"Question {number}?" for number in frame.number],
            criterion="c",
            rater_kind=["human" if name.startswith("person") else "judge" for name in frame.rater],
        )
        workspace.import_ratings(file(frame.drop(columns="number").to_csv(index=False)), set_name, **options)

    return load


@pytest.fixture
def items(workspace):
    """The items of a set, with each one's question `number`."""

    def find(set_name="s"):
        found = workspace.disagreements(set_name, agreed=True, settled=True).set_index("item")
        return found.assign(number=found.question_id.str[1:].astype(int))

    return find


@pytest.fixture
def label(workspace, items):
    """Draw so many more items, and label each with `truth(question number, agent)`."""

    def work(count, truth, seed=0, set_name="s"):
        workspace.draw(set_name, count=count, seed=seed)
        queue, known = workspace.to_label("Ann", set_name), items(set_name)
        asked = known.loc[queue["item"][~queue.done & (queue.labels == 0)]]
        workspace.label("Ann", {row.Index: truth(row.number, row.agent) for row in asked.itertuples()}, set_name)
        return asked

    return work


@pytest.fixture
def jsonl(file):
    return lambda rows: file("\n".join(map(json.dumps, rows)), "rows.jsonl")
