"""The notebook in the docs, and a run's progress and pause, in a real Jupyter kernel."""

import json
import re

import nbformat
import pytest
from nbclient import NotebookClient

from paths import ROOT

CELLS = re.findall(r"^```py\n(.*?)^```", (ROOT / "docs/notebooks.md").read_text("utf-8"), re.DOTALL | re.MULTILINE)

# Both agents are right on 60% of the questions. The wordy one always mentions the reference, which fools the judge.
ANSWERS = """
import pandas as pd
rows = [
    {"question": f"Code {n}?", "reference": f"K{n}.", "agent": agent, "answer": right if n % 5 < 3 else wrong}
    for n in range(300)
    for agent, right, wrong in [("terse", f"K{n}.", "No idea"), ("wordy", f"It is K{n}.", f"No, not K{n}.")]
]
pd.DataFrame(rows).to_csv("answers.csv", index=False)
"""
FILL_IN = """
sheet = pd.read_csv("labels.csv")
assert len(sheet) == 100 and sheet.verdict.isna().all() and "agent" not in sheet
sheet.assign(verdict=sheet.answer.str.startswith("No").map({True: "fail", False: "pass"})).to_csv("labels.csv")
workspace.scores("support")
"""
FIGURES = 'print(workspace.scores("support").set_index("agent").to_json(orient="index"))'
PAUSED = """
import os, signal, time
asked = []
def slow(question):
    asked.append(question)
    if len(asked) == 5:
        os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.02)
    return "K1."
def launch():
    return workspace.run("support", agents=[slow], judges=["openai/judge@SERVER"], limit=20, concurrency=1)
launch()
"""


@pytest.fixture
def outputs(tmp_path, server, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    seeded = CELLS[0].replace("count=100", "count=100, seed=0")
    cells = {"answers": ANSWERS, "draw": seeded, "before": FILL_IN, "after": CELLS[1], "figures": FIGURES}
    cells |= {
        "board": 'workspace.leaderboard("support")',
        "paused": PAUSED.replace("SERVER", server.url),
        "rest": "launch()",
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells.values())))
    NotebookClient(notebook, timeout=120, allow_errors=True, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.write(notebook, tmp_path / "executed.ipynb")
    return {name: cell.outputs for name, cell in zip(cells, notebook.cells, strict=True)}


def html(outputs):
    return "".join(one.get("data", {}).get("text/html", "") for one in outputs)


def test_ten_lines_give_a_corrected_score_and_an_interrupt_pauses_a_run(outputs):
    errors = {name: one.traceback for name, own in outputs.items() for one in own if one.output_type == "error"}
    assert errors == {"paused": ["Paused. All that was done is stored, and the same call goes on from there."]}
    assert len([line for cell in CELLS for line in cell.splitlines() if line]) <= 10

    assert ">1.000 (" in html(outputs["before"]) and ">judges<" in html(outputs["before"])
    figures, shown = json.loads(outputs["figures"][0].text), html(outputs["after"])
    assert set(figures) == {"terse", "wordy"}
    for score in figures.values():
        assert score["basis"] == "corrected"
        assert 0.35 < score["low"] < 0.6 < score["high"] < 0.85
        assert f">{score['value']:.3f} ({score['low']:.3f} to {score['high']:.3f})<" in shown
    assert (shown.count(">corrected<"), shown.count("<circle")) == (2, 2)
    assert "Leaderboard on correct" in html(outputs["board"])
    assert "corrected" in outputs["after"][-1].data["text/plain"]

    assert re.search(r"<progress.*Stopped: 1?\d of 40 calls", html(outputs["paused"]))
    assert "Done: 40 of 40 calls" in html(outputs["rest"])
