import json

import pytest

from pages import labelled, press, ran, show, words


def box(app, label):
    return labelled(app.number_input, label)[0]


@pytest.fixture
def rated(workspace, file):
    lines = ["question_id,question,agent,answer,criterion,rater,rater_kind,value"]
    for agent, passes in {"<b>one": "1110011111", "two": "1100011110", "twin": "1110011111"}.items():
        lines += [f"q{i},Q{i}?,{agent},A{i},c,judge,judge,{passed}" for i, passed in enumerate(passes)]
    workspace.import_ratings(file("\n".join(lines)), "s")


def test_there_is_no_default_spread_and_no_set_is_needed():
    app = show("plan", effect="0.05")
    assert "Standard deviation, Correlation" in words(app)
    assert not app.get("plotly_chart")
    ran(box(app, "Standard deviation").set_value(0.2))
    assert "126 questions, each put to both" in words(ran(box(app, "Correlation").set_value(0.51)))
    exact = json.loads(app.get("plotly_chart")[0].proto.spec)["data"][0]
    assert dict(zip(exact["x"], exact["y"], strict=True))[126] == pytest.approx(0.8, abs=0.004)
    assert "64 questions for each" in words(show("plan", effect="0.1", sd="0.2", pairing="unpaired"))


def test_one_click_fills_in_from_a_pilot(rated):
    app = press(show("plan", effect="0.05", sd="9", a="<b>one", b="two"), "Fill in from the pilot")
    assert box(app, "Discordant share").value == 0.2
    assert "658 questions" in words(app)
    assert "0.200 (0.057 to 0.510), n = 10" in words(app)
    assert not any("<b>one" in element.proto.body for element in app.get("html"))
    assert "n = 10" not in words(ran(box(app, "Discordant share").set_value(0.3)))
    assert box(ran(labelled(app.selectbox, "Outcome")[0].set_value("scores")), "Standard deviation").value is None


def test_a_pilot_with_no_spread_fills_in_nothing(rated):
    app = press(show("plan", a="<b>one", b="twin"), "Fill in from the pilot")
    assert "no spread to plan with" in words(app)
    assert box(app, "Standard deviation").value is None


def test_each_question_gets_an_answer_or_a_reason():
    cases = [
        ({"find": "power", "n": "626", "effect": "0.05"}, "a chance of 77.9%"),
        ({"find": "effect", "n": "10"}, "10 questions cannot reach a power of 80%"),
        ({"find": "effect", "n": "10.5"}, "n must be a whole number"),
        ({"effect": "5"}, "must lie from -0.2 to 0.2"),
        ({"effect": "much"}, "1 more figure: Effect"),
        ({"find": "labels"}, "197 labels"),
        ({"find": "labels", "shares": "half"}, "commas between them"),
    ]
    for query, said in cases:
        assert said in words(show("plan", outcome="passes", discordant="0.2", **query))
