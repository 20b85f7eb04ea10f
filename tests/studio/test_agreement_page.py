import json

from pages import labelled, press, ran, show, words

VIEWS = ["pairs", "confusion", "people", "leniency", "left-out", "repeats"]
MARKUP = "<a href='/x'>%{y}</a>"


def click(app, chart, *names):
    app.session_state[f"chart_{chart}_0"] = {"selection": {"points": [{"customdata": list(names)}]}}
    return ran(app)


def specs(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


def test_a_cell_opens_its_items_and_the_whole_queue_is_one_click_away(votes):
    votes(person=[1, 1, 0, 0, 1], judge=[1, 0, 1, 0, 1])
    app = show("agreement", figure="confusion")
    assert "False pass: 1 of 2" in words(app)
    assert specs(app)[0]["data"][0]["customdata"][3] == ["pass", "pass"]
    click(app, "confusion", "pass", "pass")
    assert all(text in words(app) for text in ("person: pass · judge: pass", "Item 1 of 2", "Question 0?"))

    app = show("review", **app.query_params)
    assert "Question 4?" in words(press(app, "Skip"))
    assert "Item 1 of 2, worst first" in words(press(app, "Show the whole queue"))
    assert "Question 1?" in words(app)


def test_a_link_to_items_that_are_gone_says_so(votes):
    votes(a=[1], b=[0])
    assert "Showing the whole queue instead" in words(show("review", list="0123"))


def test_a_filter_in_the_address_narrows_the_page_and_review(workspace, votes):
    votes(a=[1, 1, 1], b=[0, 0, 1])
    workspace.tag_questions(["q1", "q2"], "s", add=["hard"])
    assert "0 of 1" in words(show("agreement", tags="hard"))
    app = show("review", tags="hard")
    assert "Item 1 of 1" in words(app)
    assert "Item 1 of 2" in words(ran(labelled(app.multiselect, "Tags")[0].set_value([])))


def test_every_view_draws_names_as_text(votes):
    names = ["person1", f"person{MARKUP}", MARKUP, f"{MARKUP} (repeat 2)"]
    votes(scale=f"low,{MARKUP.replace('<', '[')}", **{name: ["low", None, MARKUP.replace("<", "[")] for name in names})
    for view in VIEWS:
        charts = specs(show("agreement", figure=view))
        for trace in (trace for chart in charts for trace in chart["data"]):
            trace.pop("customdata", None)
        drawn = json.dumps([[chart["data"], chart["layout"] | {"template": None}] for chart in charts])
        assert ("&lt;a" in drawn, "<a" in drawn, "%{" in drawn) == (True, False, False), view


def test_a_view_with_nothing_to_show_says_why(votes):
    votes(a=[1, 0], b=[1, 1])
    reasons = {"people": "no person rated", "left-out": "needs three raters", "repeats": "No judge was asked twice"}
    for view, reason in reasons.items():
        assert reason in words(show("agreement", figure=view))
    assert "needs two raters" in words(show("agreement", raters="a"))


def test_a_mark_leads_to_its_raters_confusion_matrix(votes):
    votes(person=[1, 0], a=[1, 0], b=[0, 0])
    app = click(show("agreement", figure="left-out", truth="b"), "left-out", "b")
    assert [box.value for box in app.selectbox if box.label in ("Rater", "Taken as the truth")] == ["b", "person"]
    assert "False fail: 1 of 1" in words(app)
