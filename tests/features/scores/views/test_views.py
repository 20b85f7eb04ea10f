import json

import pytest

from pages import press, ran, show, words

HOSTILE = "<b>$a$ ![x](tracker.png)"


def traces(app):
    return [json.loads(chart.proto.spec)["data"] for chart in app.get("plotly_chart")]


def turn(app, **choices):
    app.session_state.chosen |= {name: [value] for name, value in choices.items()}
    return ran(app)


@pytest.mark.parametrize("page", ["results", "formality"])
def test_an_empty_page_says_what_to_do(page):
    assert "Launch a run" in words(show(page))


def test_results_draws_what_the_workspace_gives(workspace, rated):
    for criterion, scale, top in [("c", None, 1), ("d", "1-5", 5), ("e", "0-100", 50)]:
        rated({HOSTILE: [top] * 6 + [1] * 2, "b": [1] * 8}, scale, criterion=criterion)
    app = show("results", criterion="d")
    assert traces(app)[0][0]["x"] == [4, 1]
    assert "every agent can be told apart" in words(app)
    assert (
        "<b>$a"
        not in app.get("plotly_chart")[0]
        .proto.spec.replace("\\u003c", "<")
        .replace("\\u003e", ">")
        .split('"layout"')[1]
    )

    app = turn(app, results="profiles")
    radar, intervals = traces(app)
    assert radar[0]["r"] == pytest.approx([1, 0.75, 0.3775, 1])
    assert intervals[0]["x"] == pytest.approx([1, 0.75, 0.3775])
    app.session_state["chart_intervals_0"] = {"selection": {"points": [{"customdata": ["e", "b"]}]}}
    assert "8 items on e" in words(ran(app))

    app = show("results", results="compare", criterion="d")
    assert f"{HOSTILE} scores higher than b" in words(app)
    assert "12 items on d" in words(press(app, "Open these in Review"))


def test_each_view_says_what_pairs_cannot_give(played):
    played({("a", "b"): "AAtB", ("c", "d"): "AAAA"})
    app = show("results")
    assert "comparable only within its group" in words(app)
    assert "gives no score of its own" in words(turn(app, results="profiles", of="rater"))
    assert "c, d: undefined, as no pair of the two has a score" in words(turn(app, results="compare", everyone="yes"))
    assert "No person has rated" in words(turn(app, results="raters"))


def test_formality_draws_each_view(rated):
    rated({"a": [1, 1, 0], ("a", "casual"): [0, 1, None]})
    app = show("formality")
    assert "Too few questions to tell" in words(app)
    assert [[trace["x"] for trace in chart] for chart in traces(app)] == [[[2 / 3], [0.5]], [[], [-0.5]]]
    assert "no wording was answered twice" in words(turn(app, wording="flips"))
    assert [trace["x"] for trace in traces(turn(app, wording="worst"))[0]] == [[1], [0.5], []]
    app = turn(app, wording="questions")
    assert traces(app)[0][0]["text"] == ["1", "0", "1", "1", "0", "–"]
    assert "a on casual q0 #1" in words(app)
    assert "2 items on c" in words(press(app, "Open these in Review"))
