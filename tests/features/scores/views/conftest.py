import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr("juryroom.stats.resampling.RESAMPLES", 1000)


@pytest.fixture
def rated(workspace, file):
    """Import scores given as {(agent, level, rater): one entry per question}; the level and rater may be left out.

    An entry is a score, a list of scores for repeats, "" for a reply with no verdict, or None for no answer.
    """

    def load(columns, scale=None, set_name="s", criterion="c"):
        rows = []
        for key, entries in columns.items():
            key = (key,) if isinstance(key, str) else key
            agent, level, rater = key + ("", "original", "judge")[len(key) :]
            for number, entry in enumerate(entries):
                for repeat, value in enumerate([] if entry is None else entry if isinstance(entry, list) else [entry]):
                    question = f"Question {number}?"
                    rows.append(
                        {
                            "question_id": f"q{number}",
                            "question": question,
                            "tags": f"all | {'odd' if number % 2 else 'even'}",
                            "formality": level,
                            "variant": question if level == "original" else f"{level}: {question}",
                            "repeat": repeat + 1,
                            "agent": agent,
                            "answer": f"{agent} on {level} q{number} #{repeat + 1}",
                            "criterion": criterion,
                            "rater": rater,
                            "rater_kind": next((k for k in ("human", "model-labelled") if k in rater), "judge"),
                            "value": value,
                        }
                    )
        workspace.import_ratings(file(pd.DataFrame(rows, dtype=object).to_csv(index=False)), set_name, scale=scale)

    return load


@pytest.fixture
def played(workspace, file):
    """Import pairwise verdicts given as {(agent A, agent B): a string of A, B and t, one for each question}."""

    def load(games):
        lines = ["question_id,question,agent_a,answer_a,agent_b,answer_b,criterion,rater,rater_kind,value"]
        lines += [
            f"q{i},Question {i}?,{a},{a} says {i},{b},{b} says {i},c,judge,judge,{verdict.replace('t', 'tie')}"
            for (a, b), verdicts in games.items()
            for i, verdict in enumerate(verdicts)
        ]
        workspace.import_ratings(file("\n".join(lines)), "s")

    return load
