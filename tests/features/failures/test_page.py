from pages import labelled, press, ran, show, words
from scripted import wait_until


def test_from_notes_to_a_rate_and_a_yes_or_no_question(workspace, noted, server):
    server.script = lambda _, prompt: f"Verdict: {'yes' if 'Answer 1' in prompt else 'no'}"
    workspace.save_judge("a grader", {"model": "openai/x", "base_url": server.url, "template": "Right? {answer}"})
    workspace.save_judge("finder", {"model": "openai/finder", "base_url": server.url})
    assert labelled(show("overview", set="s").button, "Why did 12 answers fail?")
    app = press(show("review", set="s", mode="failures", failures="modes", **{"as": "Ann"}), "Propose modes")
    assert "16 calls to make" in words(app) and "%" not in " ".join(one.value for one in app.caption)
    ran(app.text_input(key="mode_name").set_value("<b>Lore</b>"))
    ran(app.text_area(key="mode_description").set_value("It makes things up."))
    press(app, "Look for it in every answer")
    wait_until(lambda: workspace.runs("s")[0].state == "done")
    assert "44% (" in words(ran(app)) and workspace.runs("s")[0].judges == ("finder",)
    assert "<b>Lore</b>: 44% (" in words(show("overview", set="s"))
    assert not show("runs", set="s").error

    ran(app.text_area(key="mode_description").set_value("Something else"))
    assert "44% (" not in words(app) and "44% (" in words(press(app, "Go back to that wording"))
    press(app, "Label 50 blind")
    assert "following failure? It makes things up." in words(app) and not labelled(app.button, "Pass")
    press(app, "Yes")
    assert list(workspace.labels("s", criterion="<b>Lore</b>").value) == ["1"]


def test_an_answer_that_is_shown_counts_as_seen(workspace, votes):
    votes(reward=[0, 0, 1])
    assert "Why reward" in words(show("review", set="s", mode="failures", **{"as": "Ann"}))
    assert workspace.seen("Ann", "s") == set(workspace.failed_answers("s")["items"][0])
