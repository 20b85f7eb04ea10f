"""Queues, search, rulings, rounds and reports on conversations, and on a checklist point by point."""

import json

import pytest

from pages import desk, press, show, words

POINTS = {"Names the fee": 5, "Invents a refund": -3}
CALL = {"id": "c", "function": {"name": "get_fare", "arguments": '{"city": "Zürich"}'}}
SAID = [
    {"role": "user", "content": "What does a change cost?"},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": 'The "flex" fare\x1b: ``` \\input{x} 50%'},
    {"role": "assistant", "content": "It costs $30."},
]


@pytest.fixture
def points(workspace, file):
    """One answer, on whose two points the judges differ. Gives each point's item."""
    checklist = [{"text": text, "weight": weight} for text, weight in POINTS.items()]
    rows = [
        {"question_id": "q1", "agent": "secret-bot", "messages": SAID, "checklist": checklist, "point": point}
        | {"reference_material": "The fee is 30", "criterion": "checklist", "rater": judge, "rater_kind": "judge"}
        | {"value": value, "justification": f"Reason of {judge}: step 3"}
        for point in POINTS
        for judge, value in (("yea", "pass"), ("nay", "fail"))
    ]
    workspace.import_ratings(file("\n".join(map(json.dumps, rows)), "rated.jsonl"), "s")
    queue = workspace.disagreements("s")
    return dict(zip(queue.point, queue["item"], strict=True))


def test_each_point_is_found_shown_and_ruled_on_alone(workspace, points, cli):
    found = {phrase: len(workspace.disagreements("s", search=phrase)) for phrase in
             ("zürich", "GET_FARE", 'the "flex" fare', "fee is 30", "invents", "call_id")}  # fmt: skip
    assert list(found.values()) == [2, 2, 2, 2, 1, 0]
    workspace.rule(points["Names the fee"], "pass", "s")
    assert list(workspace.disagreements("s").point) == ["Invents a refund"]
    _, shown, _ = cli("show", points["Invents a refund"], "--set", "s", "--json")
    assert (shown["point"], shown["weight"], shown["reference_material"]) == ("Invents a refund", -3, "The fee is 30")
    assert [one["content"] for one in shown["transcripts"][0]] == [one["content"] for one in SAID]


def test_a_fixed_reference_keeps_the_rest_of_the_question_and_is_undone(workspace, points):
    app = press(show("review", set="s"), "Fix the reference")
    assert "ratings and rulings out of the scores" in app.text_area[0].label
    app.text_area[0].set_value("$30")
    assert "Item 1 of 1" in words(press(app, "Save the reference")) and workspace.disagreements("s").empty
    assert "now count" not in words(press(app, "Pass"))
    assert "Item 1 of 2" in words(press(press(app, "Undo"), "Undo"))
    assert list(workspace.disagreements("s")["item"]) == list(points.values())


def test_no_verdict_or_agent_shows_until_the_answers_last_point_is_labelled(workspace, points):
    workspace.draw("s")
    app = show("review", set="s", mode="audit", **{"as": "Ann"})
    secrets = ("secret-bot", "Reason of", "Cited by")
    for _ in points:
        assert "get_fare" in desk(app) and not any(secret in desk(app) for secret in secrets)
        press(app, "Pass")
    assert all(secret in desk(app) for secret in secrets)
    assert list(workspace.labels("s").seen) == [False, False]


def test_a_point_that_waits_for_a_label_keeps_its_answers_other_points_out_of_view(workspace, points):
    first, second = points.values()
    workspace.assign([workspace.save_annotator("Ann")], "s", items=[first])
    assert workspace.kept_blind("s") == {first, second}
    assert workspace.as_guest("Ann").case(second, "s").ratings.empty
    workspace.label("Ann", {first: 1}, "s")
    assert workspace.kept_blind("s") == set() and len(workspace.as_guest("Ann").case(second, "s").ratings) == 2


def test_a_live_round_names_the_agent_only_at_its_answers_last_point(workspace, points):
    workspace.start_live_round("s", items=list(points.values()))
    first, second = points.values()
    workspace.label_live("Bo", first, 1)
    workspace.reveal_live(first)
    assert workspace.live_round().case.answers[0][0] == ""
    workspace.advance_live(first)
    workspace.label_live("Bo", second, 1)
    workspace.reveal_live(second)
    assert workspace.live_round().case.answers[0][0] == "secret-bot"
    workspace.end_live_round()


def test_a_calibration_rounds_example_is_a_point_of_a_transcript(workspace, points):
    for item in points.values():
        workspace.rule(item, 1, "s")
    workspace.start_round([workspace.save_annotator("Ann")], "s", count=2)
    examples = workspace.calibration_round("Ann", "s").examples
    assert dict(zip(examples.point, examples.weight, strict=True)) == POINTS
    shown = desk(show("people", people="round", **{"as": "Ann"}))
    assert examples.point[0] in shown and "get_fare" in shown and "secret-bot" not in shown


def test_markdown_and_latex_reports_quote_a_transcript_as_text(workspace, points, tmp_path, few_resamples):
    written = {}
    for kind in ("md", "tex"):
        workspace.report(tmp_path / f"report.{kind}", "s")
        written[kind] = (tmp_path / f"report.{kind}").read_text(encoding="utf-8")
        assert "Step 3. Result" in written[kind] and "\x1b" not in written[kind]
    assert "\n````text\nPoint (weight " in written["md"]
    assert r"\textbackslash{}input\{x\} 50\%" in written["tex"]
