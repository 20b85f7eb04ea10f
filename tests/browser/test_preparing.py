"""From pasted questions to a run on one's own rubric, and from another tool's log to its disagreements."""

import json
import re

import pandas as pd
from playwright.sync_api import expect

from scripted import wait_until


def click(page, name):
    page.get_by_role("button", name=name, exact=isinstance(name, str)).last.click()


def add_model(page, label, name):
    page.get_by_role("combobox", name=re.compile(label)).fill(name)
    page.get_by_role("option", name=name).click()


def test_paste_generate_approve_write_a_rubric_and_run_it(small_models, studio, page, workspace, server):
    def script(model, prompt):
        if model == "writer":
            number = re.search(r"(\d+) plus", prompt)[1]
            return f"Could you please state what {number} plus 1 is?".replace("20", "21")
        return "Verdict: 4" if model == "judge" else "Some number"

    server.script = script
    page.goto(studio.start())
    click(page, "Paste questions")
    page.get_by_role("dialog").locator("textarea").fill(
        "\n".join(f"{n}. What is {n} plus 1? | x" for n in range(1, 21))
    )
    click(page, "Preview")
    expect(page.get_by_text("The import will give: 20 questions added.")).to_be_visible()
    click(page, "Import")

    page.get_by_role("link", name="Write or generate their variants").click()
    click(page, re.compile("Generate"))
    for level in ("neutral", "casual"):
        click(page, f"Remove {level}")
    expect(page.get_by_text("20 drafts, for the wordings")).to_be_visible()
    add_model(page, "Model", f"writer@{server.url}")
    expect(page.get_by_role("combobox", name="Model")).to_have_value(re.compile("^writer"))
    click(page, "Generate")
    wait_until(lambda: (progress := workspace.variant_progress("my-questions")) and progress.state == "done")
    passed = (workspace.variants("my-questions").checks == "passed").sum()
    click(page, f"Accept the {passed} that passed")
    expect(page.get_by_text("The number 20 is missing.")).to_be_visible()

    page.get_by_role("link", name="Rubrics").click()
    click(page, re.compile("New rubric"))
    for label, text in {"Name": "Tutor", "Criterion": "clarity", "The question that a rater answers": "Clear?"}.items():
        page.get_by_label(label, exact=True).fill(text)
    click(page, "Save")
    click(page, re.compile("Run with it"))
    for model in ("smollm2-135m", "smollm2-360m", "smollm2-1.7b"):
        click(page, f"Remove embedded/{model}")
    add_model(page, "Agents", f"agent@{server.url}")
    page.keyboard.press("Escape")
    add_model(page, "Judges", f"judge@{server.url}")
    page.keyboard.press("Escape")
    expect(page.get_by_text(f"{20 + passed} answers and {20 + passed} verdicts.")).to_be_visible()
    click(page, re.compile("Launch"))
    expect(page.get_by_role("link", name="See agreement")).to_be_visible()
    expect(page.get_by_text("already stored")).to_be_visible()
    assert list(workspace.scores("my-questions")[["criterion", "value", "n"]].iloc[0]) == ["clarity", 4, 20 + passed]
    assert 15 <= passed < 20


def test_an_inspect_log_goes_straight_to_review(studio, page, shared):
    page.goto(studio.start())
    page.locator("input[type=file]").set_input_files(shared / "data/peer-files/inspect_small.eval")
    expect(page.get_by_text("Read as a log of Inspect AI.")).to_be_visible()
    click(page, "Import")
    page.get_by_role("link", name="Review the answers").click()
    for place, other in enumerate(["fail", "fail", "no verdict: unreadable", "no verdict: unreadable"], start=1):
        expect(page.get_by_text(f"Item {place} of 4")).to_be_visible()
        assert sorted(page.locator(".jr-verdict").all_inner_texts()) == [other, "pass"]
        page.get_by_role("button", name="Skip").click()


def test_tick_tag_and_edit_in_the_form(studio, page, workspace):
    workspace.save_questions(pd.DataFrame({"question": ["Which is red?", "Why?"], "reference": "rose"}), "s")
    page.goto(studio.start())

    def tick_first():
        # A change draws a new grid, and a tick in the old one would be lost.
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.get_by_role("button", name="Tag all 2")).to_be_visible()
        expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
        expect(page.locator(".st-key-grid tbody tr")).to_have_count(2)
        page.locator(".st-key-grid canvas").first.click(position={"x": 17, "y": 65}, force=True)
        expect(page.get_by_role("button", name="Tag 1 ticked")).to_be_visible()

    tick_first()
    click(page, "Tag 1 ticked")
    page.get_by_role("dialog").get_by_text("private", exact=True).click()
    click(page, "Change 1 question")
    expect(page.get_by_text("1 question changed.")).to_be_visible()
    tick_first()
    click(page, "Edit")
    page.get_by_role("dialog").get_by_label("Question", exact=True).fill("Which is pink?")
    page.get_by_role("dialog").get_by_label("Date written").fill("5 March 2024")
    click(page, "Save")
    expect(page.get_by_text("Ratings of the earlier text")).to_be_visible()
    stored = workspace.questions("s")[["question", "split", "date_written"]].to_numpy().tolist()
    assert stored == [["Which is pink?", "private", "2024-03-05"], ["Why?", "dev", ""]]
    tick_first()
    click(page, "Edit")
    page.get_by_role("tab", name="History: 3 versions").click()
    expect(page.locator("del").first).to_have_text("red")
    expect(page.locator("ins").first).to_have_text("pink")


def test_a_conversation_and_a_checklist_survive_the_form_and_the_grid(studio, page, workspace):
    call = {"id": "1", "type": "function", "function": {"name": "forecast", "arguments": '{"city": "Oslo"}'}}
    history = [
        {"role": "user", "content": "Is it cold in Oslo?"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "sleet", "tool_call_id": "1"},
    ]
    trip = {"id": "trip", "question": "What shall I pack?", "history": json.dumps(history)}
    workspace.save_questions(pd.DataFrame([trip, {"id": "task", "question": "", "reference_material": "Cancel."}]), "s")
    before = json.loads(workspace.questions("s").history[0])
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(studio.start())
    grid, dialog = page.locator(".st-key-grid canvas").first, page.get_by_role("dialog")

    def settled():
        expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
        expect(page.locator(".st-key-grid tbody tr")).to_have_count(2)

    settled()
    grid.click(position={"x": 17, "y": 65}, force=True)
    expect(page.get_by_role("button", name="Tag 1 ticked")).to_be_visible()
    click(page, "Edit")
    page.get_by_role("tab", name="Conversation").click()
    dialog.get_by_label("System prompt").fill("You plan journeys.")
    click(page, re.compile("Add a further turn"))
    dialog.get_by_label("Further turn 1: the user").fill("And for the ferry?")
    page.get_by_role("tab", name="Checklist").click()
    dialog.get_by_label(re.compile("^Points")).fill("+5 Names a coat\n-2 Suggests sandals")
    click(page, "Save")
    expect(page.get_by_text("1 question changed.", exact=True)).to_be_visible()
    expect(dialog).to_have_count(0)

    for y, text in ((65, "What shall I bring?"), (127, "Cancel both.")):
        settled()
        grid.dblclick(position={"x": 250 if y == 65 else 700, "y": y}, force=True)
        page.locator("#portal textarea").fill(text)
        page.keyboard.press("Enter")
        expect(page.get_by_text(f"Not saved yet: {1 + (y > 65)} added")).to_be_visible()
    click(page, "Save changes")
    expect(page.get_by_text("2 questions changed.", exact=True)).to_be_visible()
    trip, task = workspace.questions("s").itertuples()
    assert json.loads(trip.history) == [{"role": "system", "content": "You plan journeys."}, *before]
    assert (trip.question, trip.turns) == ("What shall I bring?", ["And for the ferry?"])
    assert (trip.checklist, task.reference_material) == ("+5 Names a coat\n-2 Suggests sandals", "Cancel both.")

    page.get_by_role("link", name="Variants").first.click()
    page.get_by_role("button", name="Write").first.click()
    dialog.get_by_label("Formal, turn 3").fill("And what of the ferry?")
    click(page, "Save and accept")
    expect(page.locator("ins").first).to_contain_text("what of")

    page.get_by_role("link", name="Questions").first.click()
    page.get_by_text("Tick all").click()
    expect(page.get_by_role("button", name="Tag 2 ticked")).to_be_visible()
    click(page, "Archive")
    wait_until(lambda: workspace.questions("s").empty)
    click(page, re.compile("New set"))
    page.get_by_label("Name", exact=True).fill("S")
    click(page, "Create")
    expect(dialog.get_by_text("There is already a set named")).to_be_visible()


def test_levels_are_renamed_moved_removed_and_added(studio, page, workspace):
    workspace.save_questions(pd.DataFrame({"question": ["Why?"], "formal": "Pray why?", "casual": "why tho"}), "s")
    page.goto(studio.start() + "/variants")
    click(page, re.compile("Levels"))
    names = page.get_by_role("dialog").get_by_label("Name", exact=True)
    names.nth(2).fill("chatty")
    click(page, "Move up")
    expect(names.nth(1)).to_have_value("chatty")
    page.get_by_role("button", name="Remove").first.click()
    expect(names).to_have_count(2)
    click(page, "Add a level")
    names.nth(2).fill("terse")
    click(page, "Save")
    expect(page.get_by_text("Took 1 variant out with the level formal")).to_be_visible()
    assert dict(workspace.variants("s")[["level", "text"]].to_numpy()) == {
        "chatty": "why tho",
        "neutral": "",
        "terse": "",
    }
    assert list(workspace.levels("s").name) == ["chatty", "neutral", "terse"]
