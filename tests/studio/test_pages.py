import json
import tomllib
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from juryroom.store.database import FILE_NAME
from juryroom_studio.__main__ import OPTIONS
from pages import labelled, press, ran, show, words
from paths import ROOT
from scripted import Reply, wait_until


@pytest.mark.parametrize(
    ("page", "advice"),
    [
        ("variants", "Import or type"),
        ("runs", "Import or type"),
        ("review", "Launch a run"),
        ("agreement", "Launch a run"),
    ],
)
def test_an_empty_page_says_what_to_do(page, advice):
    app = show(page)
    assert advice in words(app)
    assert app.get("page_link")


def test_the_first_start_offers_the_demo():
    app = press(show("questions"), "Open the demo")
    assert app.title[0].value == "Review"
    assert "model-labelled" in words(app)
    app = show("agreement")
    assert "a model wrote these labels" in words(app)
    [chart] = app.get("plotly_chart")
    assert len(json.loads(chart.proto.spec)["data"][0]["x"]) == 10


def test_an_upload_is_imported_or_refused(workspace):
    app = show("questions")
    ran(app.file_uploader[0].set_value(("quiz.csv", b"question,answer\nA?,1,2", "text/csv")))
    assert "row 2 has more cells" in words(app)
    ran(app.file_uploader[0].set_value(("quiz.csv", "question,formal\nA?,Pray?".encode("utf-8-sig"), "text/csv")))
    assert "1 question added." in words(press(app, "Import"))
    assert list(app.dataframe[0].value.formal) == list(workspace.questions("quiz").formal) == ["Pray?"]


def test_a_run_is_launched_and_its_failure_explained(workspace, votes, server):
    votes(a=[1, 0])
    server.script = lambda *_: Reply("No", 401)
    app = show("runs")
    app.multiselect(key="run_Agents").set_value(["agent"])
    ran(app.multiselect(key="run_Judges").set_value(["rule/contains"]))
    assert "is not a model's full name" in words(app)
    ran(app.text_input(key="run_url").set_value(server.url))
    press(app, "Launch")
    wait_until(lambda: workspace.runs("s")[0].state == "failed")
    assert "wants a key" in words(ran(app))

    server.script = lambda *_: "Reference 0"
    press(app, "Resume")
    wait_until(lambda: workspace.runs("s")[0].state == "done")
    assert "4 of 4 calls" in words(ran(app))


def test_review_rules_skips_and_undoes(workspace, votes):
    votes(a=[1, 1, 1], b=[1, 0, None], c=[0, 0, 1], d=[1, 1, 1])
    app = show("review")
    assert all(text in words(app) for text in ("Item 1 of 3", "Question 1?", "Reference 1", "Answer 1", "Why c"))
    labelled(app.text_input, "Note")[0].set_value("Off by one")
    assert "Question 0?" in words(press(app, "Fail"))
    assert list(workspace.rulings("s")[["ruling", "note"]].iloc[0]) == ["0", "Off by one"]
    assert "no verdict: unreadable" in words(press(app, "Skip"))
    assert "1 item still open" in words(press(app, "Pass"))
    assert "Question 2?" in words(press(app, "Undo"))
    assert list(workspace.rulings("s").ruling) == ["0"]
    assert "1 of 3" in words(show("agreement"))


def test_undo_restores_the_ruling_that_was_replaced(workspace, votes):
    votes(a=[1], b=[0])
    app = show("review")
    assert "Every disagreement is settled" in words(press(app, "Pass"))
    for label in ("Back", "Fail", "Undo"):
        press(app, label)
    assert "Ruled: pass" in words(app)
    assert list(workspace.rulings("s").ruling) == ["1"]


def test_the_order_is_frozen_while_someone_works(votes):
    votes(a=[1, 1, 1], b=[1, 1, 1], c=[0, 0, 1])
    app = show("review")
    votes(d=[1, 1, 0], e=[1, 1, 0])
    assert "Question 1?" in words(press(app, "Pass"))


def test_a_link_opens_its_set_and_item(workspace, votes):
    votes("first", a=[1], b=[0])
    votes(scale="0-100", a=[10, 20], b=[90, 30])
    item = workspace.disagreements("s")["item"][1]
    app = show("review", set="s", item=item)
    assert "Item 2 of 2" in words(app)
    app.number_input[0].set_value(27.5)
    press(app, "Rule")
    assert "not in this workspace" in words(show("agreement", set="nope"))
    assert workspace.case(item, "s").ruling == "27.5"


def test_agreement_says_why_a_figure_is_undefined(votes):
    votes(a=[1] * 12, b=[1] * 12)
    page = words(show("agreement"))
    assert "Every verdict is the same" in page
    assert "Undefined where both raters gave one and the same verdict" in page
    assert "Nothing to settle" in words(show("review"))


def test_a_damaged_workspace_is_a_message(tmp_path):
    (tmp_path / "workspace").mkdir()
    (tmp_path / "workspace" / FILE_NAME).write_text("rubbish" * 999)
    assert "is damaged" in words(show("review"))


def test_streamlit_run_and_the_command_use_the_same_settings():
    sections = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    config = {f"{section}.{name}": value for section, values in sections.items() for name, value in values.items()}
    assert (ROOT / config["theme.base"]).read_text() == Path(OPTIONS["theme.base"]).read_text()
    assert config | {"theme.base": ""} == OPTIONS | {"theme.base": ""}
    assert config["server.address"] == "127.0.0.1"
    assert (
        ran(AppTest.from_file(str(ROOT / "studio" / "app.py"), default_timeout=60)).title[0].value.startswith("Can I")
    )
