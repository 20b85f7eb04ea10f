"""Review's two panes on a laptop's screen: the layout, the keys, and text that stays text."""

import json
import re

from playwright.sync_api import expect

HOSTILE = (
    "**Fares:** $3 and $5, or $\\frac{1}{2}$ off. ![x](/tracker.png) [y](/tracker.png) <img src=/tracker.png> "
    "<script>window.ran = 1</script> <style>@import '/tracker.png';</style> <svg onload='window.ran = 1'> "
    "$\\href{/tracker.png}{a}$ $\\style{background:url(/tracker.png)}{a}$ $\\text{<img src=/tracker.png>}$"
)


def episode(number):
    said = [{"role": "system", "content": "Follow the policy. " * 300}]
    for turn in range(12):
        call = {"id": "c", "function": {"name": "look_up", "arguments": json.dumps({"turn": turn, "q": HOSTILE})}}
        said += [
            {"role": "user", "content": f"Turn {turn} of episode {number}"},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": f"Found {turn}. " + "word " * 900 + HOSTILE},
            {"role": "assistant", "content": HOSTILE},
        ]
    return said


def load(workspace, file):
    reasons = {
        "mild": ("3", "Fair. " * 400),
        "harsh": ("1", f"It fails in step 40. {HOSTILE} " + "Bad. " * 400),
        "kind": ("5", "See step 3. " + "Good. " * 400),
    }
    rows = [
        {"question_id": f"q{n}", "agent": "bot", "messages": episode(n), "criterion": "c", "rater": judge}
        | {"rater_kind": "judge", "value": value, "justification": reason}
        for n in range(3)
        for judge, (value, reason) in reasons.items()
    ]
    workspace.import_ratings(file("\n".join(map(json.dumps, rows)), "rated.jsonl"), "s", scale="1-5")


def top(page, pane):
    return page.locator(pane).evaluate("pane => pane.scrollTop")


def test_a_transcript_is_read_and_ruled_on_by_keyboard(studio, page, workspace, file):
    load(workspace, file)
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(studio.start() + "/agreement")
    page.get_by_role("link", name="Review").first.click()
    expect(page.locator(".notice[data-turn]")).to_be_attached()
    first, second = page.locator(".jr-rater").nth(0), page.locator(".jr-rater").nth(1)
    expect(page.locator(".jr-rater .jr-name")).to_have_text(["kind", "harsh", "mild"])
    for part in (page.locator(".jr-answer .jr-step").first, first, second, page.get_by_label("Note")):
        expect(part).to_be_in_viewport()
    assert first.bounding_box()["y"] == second.bounding_box()["y"] < 250
    assert page.locator(".st-key-controls").bounding_box()["height"] < 45

    page.keyboard.press("PageDown")
    page.keyboard.press("Shift+ArrowDown")
    assert top(page, ".jr-left") > 300 > top(page, ".jr-right") > 0
    page.keyboard.press("Home")
    page.keyboard.type("jo")
    expect(page.locator('[data-step="1"] .jr-text')).to_be_visible()
    page.keyboard.type("gg")
    cited = page.locator('.jr-cited.jr-current[data-step="40"]')
    expect(cited.get_by_text("Cited by harsh")).to_be_in_viewport()
    expect(cited.locator(".jr-data")).to_be_in_viewport()

    # Choosing a cause redraws the page, and must not lose the place.
    place = top(page, ".jr-left")
    page.keyboard.press("c")
    page.get_by_role("button", name="Judge wrong").click()
    expect(page.get_by_text("The cause is stored when you rule")).to_be_visible()
    assert top(page, ".jr-left") == place

    page.keyboard.press("e")
    scrolling = """() => [...document.querySelectorAll(".stMain, .jr-pane *")].filter((one) =>
        /auto|scroll/.test(getComputedStyle(one).overflowY) && one.scrollHeight > one.clientHeight + 1).length"""
    page.wait_for_function(f"() => ({scrolling})() === 0")

    page.keyboard.type("wAnn 1")
    expect(page.get_by_role("option")).to_contain_text("Ann 1")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"as=Ann"))
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    page.keyboard.press("2")
    expect(page.get_by_text("Item 2 of 3")).to_be_visible()
    assert top(page, ".jr-left") == 0
    assert workspace.rulings("s")[["ruling", "annotator"]].to_numpy().tolist() == [["2", "Ann 1"]]
    page.go_back()
    expect(page).to_have_url(re.compile("/agreement"))


def test_nothing_runs_or_is_fetched_in_review_or_in_the_report(studio, page, workspace, file, tmp_path, few_resamples):
    load(workspace, file)
    workspace.report(tmp_path / "report.html", "s")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    views = {
        studio.start() + "/review": lambda: page.keyboard.type("ev"),
        (tmp_path / "report.html").as_uri(): page.get_by_role("button", name="Raw text").first.click,
    }
    for address, show_raw in views.items():
        page.goto(address)
        step = page.locator('[data-step="5"]').first
        expect(step.locator(".jr-rich")).to_contain_text("Fares: $3 and $5, or")
        assert step.locator("mfrac").evaluate("one => one instanceof MathMLElement")
        page.locator('[data-cite="40"]').first.click()
        expect(page.locator('.jr-current[data-step="40"] .jr-data')).to_be_in_viewport()
        show_raw()
        expect(step.locator(".jr-raw")).to_be_visible()
        expect(step.locator(".jr-raw")).to_have_text(HOSTILE)
        expect(page.locator(".jr-view :is(img, script, style, svg, [style*=url], [href*=tracker])")).to_have_count(0)
        assert page.evaluate("window.ran") is None
    assert requests and not [address for address in requests if "tracker" in address]
