"""Failures by keyboard: notes that are never lost, a note on a step, and tags."""

import json

from playwright.sync_api import expect


def test_failed_answers_are_noted_and_tagged_by_keyboard(studio, page, workspace, file):
    said = [{"role": role, "content": role} for role in ("user", "assistant", "user", "assistant")]
    rows = [{"question_id": f"q{n}", "agent": "bot", "messages": said, "rater": "j", "value": 0} for n in range(3)]
    workspace.import_ratings(file("\n".join(map(json.dumps, rows)), "rated.jsonl"), "s")
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(studio.start() + "/review")
    page.get_by_role("button", name="Read the 3 failed answers").click()
    status, keys = page.locator(".jr-status"), page.keyboard

    def wait_for(words):
        expect(status).to_contain_text(words)
        turn = page.locator(".jr-desk").get_attribute("data-turn")
        expect(page.locator(f'.notice[data-turn="{turn}"]')).to_be_attached()

    wait_for("Item 1 of 3")
    # The digit and the M in a note are text.
    keys.type("jjnMade up 1 rule")
    expect(page.get_by_label("Note")).to_have_value("Step 2: Made up 1 rule")
    keys.press("Enter")
    expect(page.get_by_label("Note")).not_to_be_focused()
    # No pause between the next answer and its note.
    keys.type("\nnRude\n")
    wait_for("Item 2 of 3 · 2 noted")
    assert list(workspace.failure_notes("s").note) == ["Step 2: Made up 1 rule", "Rude"]
    keys.press("m")
    expect(page.get_by_label("The mode's name")).to_be_focused()
    keys.type("Impolite\n")
    wait_for("Tagged: Impolite")
    keys.press("Enter")
    wait_for("Item 3 of 3")
    keys.press("1")
    wait_for("Tagged: Impolite")
    keys.type("nStill typing")
    expect(status).to_contain_text("3 noted")
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("Still typing")
    assert list(workspace.failure_modes("s").tagged) == [2]
    assert page.locator(".st-key-controls").bounding_box()["height"] < 45
