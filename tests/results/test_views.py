import json

import pytest

from pages import press, show, words

HOSTILE = "<b>$a$ ![x](tracker.png)"


def traces(app):
    return [json.loads(chart.proto.spec)["data"] for chart in app.get("plotly_chart")]


@pytest.mark.parametrize("page", ["results", "formality"])
def test_an_empty_page_says_what_to_do(page):
    assert "Launch a run" in words(show(page))


def test_results_draws_what_the_workspace_gives(workspace, rated):
    for criterion, scale, top in [("c", None, 1), ("d", "1-5", 5), ("e", "0-100", 50)]:
        rated({HOSTILE: [top] * 6 + [1] * 2, "b": [1] * 7 + [""]}, scale, criterion=criterion)
    app = show("results", criterion="d")
    assert traces(app)[0][0]["x"] == [4, 1]
    assert "Every agent can be told apart" in words(app)
    assert (
        "<b>$a"
        not in app.get("plotly_chart")[0]
        .proto.spec.replace("\\u003c", "<")
        .replace("\\u003e", ">")
        .split('"layout"')[1]
    )

    radar, intervals = traces(show("results", results="profiles"))
    assert radar[0]["r"] == pytest.approx([1, 0.75, 0.3775, 1])
    assert intervals[0]["x"] == pytest.approx([1, 0.75, 0.3775])

    app = show("results", results="compare", criterion="d")
    assert f"{HOSTILE} scores higher than b" in words(app)
    assert "12 items on d" in words(press(app, "Open these in Review"))


@pytest.mark.parametrize("view", ["leaderboard", "profiles", "compare", "raters"])
def test_each_view_takes_pairs_and_missing_scores(rated, played, view):
    played({("a", "b"): "AAtB", ("c", "d"): "AAAA"})
    rated({"a": [1], "b": [""], "c": [0]}, set_name="t")
    for set_name in "st":
        app = show("results", results=view, set=set_name, everyone="yes")
        assert traces(app)
        assert not app.error


def test_formality_draws_each_view(rated):
    rated({"a": [1, 1, 0], ("a", "casual"): [0, 1, None]})
    app = show("formality")
    assert "Too few questions to tell" in words(app)
    assert [[trace["x"] for trace in chart] for chart in traces(app)] == [[[2 / 3], [0.5]], [[], [-0.5]]]
    assert "no wording was answered twice" in words(show("formality", wording="flips"))
    assert [trace["x"] for trace in traces(show("formality", wording="worst"))[0]] == [[1], [0.5], []]
    app = show("formality", wording="questions")
    assert traces(app)[0][0]["text"] == ["1", "0", "1", "1", "0", "–"]
    assert "a on casual q0 #1" in words(app)
    assert "2 items on c" in words(press(app, "Open these in Review"))
