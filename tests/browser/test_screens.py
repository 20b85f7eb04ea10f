"""What only a browser can show: keys, the grid, clicks on charts, and text that must stay text."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from scripted import wait_until

AWKWARD = "Tea is $3 and cake is $5; 2*3*4 <b> :smile: a -> b ![x](/tracker.png) <img src=/tracker.png>"


def open_review(studio, page):
    page.goto(studio.start() + "/review")
    expect(page.locator(".notice[data-turn]")).to_be_attached()


def press(page, key, then):
    turn = page.locator(".notice").get_attribute("data-turn")
    page.keyboard.press(key)
    expect(page.locator(".notice")).not_to_have_attribute("data-turn", turn)
    expect(page.locator(f'.jr-desk:not([data-turn="{turn}"])')).to_be_attached()
    expect(page.get_by_text(then)).to_be_visible()


def type_fast(page, keys):
    """Gives the texts that were on screen at each press with its key, and how many presses were refused."""
    seen = page.evaluate(
        """async (keys) => {
            const seen = [];
            for (const key of keys) {
                seen.push([...[...document.querySelectorAll(".jr-step .jr-text")].map(part => part.textContent), key]);
                document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true, composed: true}));
                await new Promise(resolve => setTimeout(resolve, 50));
            }
            return seen;
        }""",
        keys,
    )
    return seen, int(next(iter(re.findall(r"^\d+", page.locator(".notice").inner_text())), 0))


def test_fast_presses_land_on_items_that_were_shown_or_are_announced(studio, page, workspace, votes):
    votes(a=[1] * 20, b=[0] * 20)
    open_review(studio, page)
    seen, refused = type_fast(page, "1010011010")
    expect(page.get_by_text(f"· {10 - refused} settled")).to_be_visible()
    ruled = workspace.disagreements("s", settled=True).dropna(subset="ruling")
    assert len(ruled) == 10 - refused
    assert set(zip(ruled.question, ruled.ruling, strict=True)) <= {(question, key) for question, *_, key in seen}


def test_a_key_pressed_on_an_item_shown_ahead_counts_only_for_that_item(studio, page, workspace, votes):
    votes(a=[1] * 5, b=[0] * 5)
    items = list(workspace.disagreements("s")["item"])
    open_review(studio, page)
    expect(page.get_by_text("Item 1 of 5")).to_be_visible()
    # The loop keeps the server's answer from being drawn between the two presses.
    twice = """() => ["1", "0"].map((key) => {
        const question = document.querySelector(".jr-step .jr-text").textContent;
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true, composed: true}));
        for (const started = performance.now(); performance.now() - started < 200; );
        return question;
    })"""
    assert page.evaluate(twice) == ["Question 0?", "Question 1?"]
    expect(page.get_by_text("Item 3 of 5")).to_be_visible()
    turn = page.locator(".jr-desk").get_attribute("data-turn")
    expect(page.locator(".notice")).to_have_attribute("data-turn", turn)

    # Someone else settles the item that was sent ahead, so the key meant for it must not reach the one after.
    workspace.rule(items[3], 1, "s")
    assert page.evaluate(twice) == ["Question 2?", "Question 3?"]
    expect(page.locator(".notice")).to_contain_text("1 key press did not count")
    assert list(workspace.disagreements("s", settled=True).ruling.fillna("")) == ["1", "0", "1", "1", ""]


def test_fast_presses_in_audit_label_the_answers_that_were_on_screen(studio, page, workspace, file):
    rows = [f"Q{n}?,x,first {n},y,second {n},j,A" for n in range(20)]
    workspace.import_ratings(file("\n".join(["question,agent_a,answer_a,agent_b,answer_b,rater,value", *rows])), "s")
    workspace.draw("s", seed=0)
    page.goto(studio.start() + "/review?mode=audit&as=Ann&quick=yes")
    expect(page.locator(".notice[data-turn]")).to_be_attached()
    expect(page.get_by_text("Item 1 of 20")).to_be_visible()
    seen, refused = type_fast(page, "ababbaabab")
    expect(page.get_by_text(f"· {10 - refused} done")).to_be_visible()
    labels = workspace.labels("s")
    cases = workspace.cases(list(labels["item"]), "s")
    winners = {case.answers["AB".index(value)][1] for case, value in zip(cases, labels.value, strict=True)}
    assert len(winners) == 10 - refused
    assert winners <= {a if key == "a" else b for _, a, b, key in seen}

    # With the reveal, the presses after the first must not rule on the item that is still there.
    page.goto(studio.url + "/review?mode=audit&as=Ann")
    expect(page.locator(".notice[data-turn]")).to_be_attached()
    press(page, "a", "Your verdict")
    assert type_fast(page, "babbaabab")[1] == 9
    press(page, "Enter", f"Item {len(labels) + 2} of 20")
    assert type_fast(page, ["Enter"])[1] >= 1
    assert (len(workspace.labels("s")), len(workspace.rulings("s"))) == (len(labels) + 1, 0)


def test_note_skip_undo_and_reload_by_keyboard(studio, page, workspace, votes):
    votes(scale="1-5", a=[1, 1, 1], b=[5, 4, 3])
    open_review(studio, page)
    page.keyboard.press("?")
    expect(page.get_by_text("Choose a cause")).to_be_visible()
    page.keyboard.press("?")
    expect(page.get_by_text("Choose a cause")).not_to_be_visible()
    page.keyboard.press("n")
    page.keyboard.type("1 slip, no more\n")
    expect(page.get_by_label("Note")).not_to_be_focused()
    press(page, "ArrowRight", "Item 2 of 3")
    press(page, "ArrowLeft", "Item 1 of 3")
    press(page, "c", "Rubric unclear")
    press(page, "4", "The cause is stored when you rule")
    press(page, "4", "Item 2 of 3")
    press(page, "ArrowRight", "Item 3 of 3")
    press(page, "2", "1 item still open")
    press(page, "u", "Item 3 of 3")
    assert workspace.rulings("s").to_numpy()[:, 1:4].tolist() == [["4", "1 slip, no more", "rubric unclear"]]
    page.reload()
    expect(page.get_by_text("Item 3 of 3, worst first · 1 settled")).to_be_visible()


def test_a_note_begun_right_after_a_verdict_gives_no_ruling(studio, page, workspace, votes):
    votes(a=[1] * 6, b=[0] * 6)
    items = list(workspace.disagreements("s")["item"])
    open_review(studio, page)
    # Every letter of it is also a key.
    typed = "1 suc 0 x"
    for place, pause in enumerate((0, 80, 200), start=2):
        page.keyboard.press("1")
        page.wait_for_timeout(pause)
        page.keyboard.type(f"n{typed}\n", delay=30)
        expect(page.get_by_text(f"Item {place} of 6")).to_be_visible()
        expect(page.get_by_label("Note")).to_have_value(typed)
        expect(page.get_by_label("Note")).not_to_be_focused()
    page.get_by_role("button", name="Pass").click()
    page.keyboard.type("n10 10\n")
    expect(page.get_by_text("Item 5 of 6")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("10 10")
    expect(page.get_by_label("Note")).not_to_be_focused()
    assert list(workspace.rulings("s").note) == ["", typed, typed, typed]

    page.keyboard.press("ArrowLeft")
    page.keyboard.type("n, and more")
    expect(page.get_by_text(f"Ruled: pass. {typed}, and more")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Note")).not_to_be_focused()
    press(page, "c", "Rubric unclear")
    page.keyboard.type("n123")
    expect(page.locator(".notice")).to_contain_text("No note can be written here")
    ruled = workspace.rulings("s")
    assert (list(ruled["item"]), set(ruled.ruling), set(ruled.cause)) == (items[:4], {"1"}, {""})


def test_text_stays_text(studio, page, workspace, file):
    rows = [
        [AWKWARD] * 5 + [rater, value, AWKWARD] for rater, value in ((AWKWARD, "![y](/tracker.png)"), ("b", "*no*"))
    ]
    columns = ["question", "reference", "agent", "answer", "criterion", "rater", "value", "justification"]
    workspace.import_ratings(file(pd.DataFrame(rows, columns=columns).to_csv(index=False)), AWKWARD)
    workspace.rule(workspace.disagreements(AWKWARD)["item"][0], "*no*", AWKWARD, note=AWKWARD)
    open_review(studio, page)
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".jr-conversation .jr-text")).to_have_text([AWKWARD] * 3)
    expect(page.locator(".jr-ruled")).to_have_text(f"Ruled: *no*. {AWKWARD}")
    expect(page.get_by_role("button", name="![y](/tracker.png)").first).to_be_visible()
    page.get_by_role("link", name="Agreement").click()
    expect(page.locator(".st-key-figure_pairs")).to_contain_text("<b>")


def test_a_heat_map_cell_opens_its_items_and_the_chart_downloads(studio, page, votes):
    votes(a=[1, 0, 1, 0], b=[1, 0, 1, 1], **{"=c": [0, 1, 0, 0]})
    page.goto(studio.start() + "/agreement")
    cell = page.locator(".st-key-figure_pairs .barlayer .point").first
    cell.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("a and b")
    cell.click(force=True)
    expect(page.get_by_text("Item 1 of 1")).to_be_visible()
    expect(page.locator(".jr-name")).to_have_text(["a", "b"])

    page.reload()
    expect(page.locator(".jr-banner")).to_contain_text("Where a and b differ")
    page.get_by_role("button", name="Back to Agreement").click()
    with page.expect_download() as data:
        page.get_by_role("button", name="Data").click()
    assert list(pd.read_csv(data.value.path()).b) == ["b", "'=c", "'=c"]
    with page.expect_download() as picture:
        page.locator(".modebar-btn").click()
    assert picture.value.suggested_filename == "s-pairs.png"


def test_the_grid_adds_and_edits_and_keeps_unsaved_work(studio, page, workspace):
    workspace.save_questions(pd.DataFrame({"question": ["Old?"], "reference": ["x"]}), "s")
    page.goto(studio.start())
    grid = page.locator(".st-key-grid canvas").first

    def write(x, y, text, status):
        grid.dblclick(position={"x": x, "y": y}, force=True)
        page.locator("#portal textarea").fill(text)
        page.keyboard.press("Enter")
        expect(page.get_by_text(status)).to_be_visible()

    write(900, 65, "Pray, old?", "1 added or edited")
    grid.click(position={"x": 250, "y": 128}, force=True)
    expect(page.locator(".st-key-grid tbody tr")).to_have_count(2)
    write(250, 128, "New?", "2 added or edited")
    workspace.save_questions(workspace.questions("s").assign(tags="meanwhile"), "s")
    page.reload()
    expect(page.get_by_text("2 added or edited")).to_be_visible()
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_text("no verdicts to review")).to_be_visible()
    page.get_by_role("link", name="Questions").first.click()
    page.get_by_role("button", name="Save changes").click()
    wait_until(lambda: len(workspace.questions("s")) == 2)
    stored = workspace.questions("s")
    assert stored[["question", "formal", "tags"]].to_numpy().tolist() == [
        ["Old?", "Pray, old?", ["meanwhile"]],
        ["New?", "", []],
    ]


def test_a_new_set_is_typed_into_an_empty_grid(studio, page, workspace):
    page.goto(studio.start())
    page.get_by_role("button", name="New set").click()
    page.get_by_label("Name", exact=True).fill("mine")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_text("This set has no questions yet")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)
    grid = page.locator(".st-key-grid canvas").first
    grid.click(position={"x": 250, "y": 65}, force=True)
    expect(page.locator(".st-key-grid tbody tr")).to_have_count(1)
    grid.dblclick(position={"x": 250, "y": 65}, force=True)
    page.locator("#portal textarea").fill("=1+1")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("1 question added.")).to_be_visible()
    assert list(workspace.questions("mine").question) == ["=1+1"]

    grid.hover(force=True)
    expect(page.locator('button[aria-label="Download as CSV"]')).to_have_css("display", "none")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download 1 row").click()
    assert "'=1+1" in download.value.path().read_text()


def test_numeric_rulings_need_no_mouse(studio, page, workspace, votes):
    votes(scale="0-100", a=[0, 0], b=[90, 50])
    open_review(studio, page)
    for place, typed in enumerate(["12.5\nn7 of 9", "40"], start=1):
        expect(page.get_by_text(f"Item {place} of 2")).to_be_visible()
        expect(page.locator(".notice")).to_have_attribute(
            "data-turn", page.locator(".jr-desk").get_attribute("data-turn")
        )
        expect(page.get_by_label("Ruling")).to_be_focused()
        page.keyboard.type(f"{typed}\n")
    expect(page.get_by_text("Every disagreement is settled")).to_be_visible()
    assert workspace.rulings("s")[["ruling", "note"]].to_numpy().tolist() == [["12.5", ""], ["40", "7 of 9"]]


@pytest.mark.parametrize("late", ["NumberInput", "Button"])
def test_the_keys_wait_for_a_part_that_loads_late(studio, page, workspace, votes, late):
    votes(scale="0-100", a=[0, 0], b=[90, 50])
    withheld = []
    page.route(re.compile(rf"/{late}\.[\w-]+\.js"), lambda route: withheld.append(route))
    page.goto(studio.start() + "/review")
    expect(page.locator(".notice")).to_be_attached()
    page.wait_for_timeout(300)
    expect(page.locator(".notice[data-turn]")).to_have_count(0, timeout=1)
    page.keyboard.press("7")
    expect(page.locator(".notice")).to_contain_text("1 key press did not count")
    withheld.pop().continue_()
    expect(page.get_by_label("Ruling")).to_be_focused()

    # A digit finds the box from wherever the focus is.
    page.get_by_text("Item 1 of 2").click()
    expect(page.get_by_label("Ruling")).not_to_be_focused()
    page.keyboard.type("85\n")
    expect(page.get_by_text("Item 2 of 2")).to_be_visible()
    assert list(workspace.rulings("s").ruling) == ["85"]


def test_keys_work_after_a_choice_in_a_select_box(studio, page, workspace, votes):
    votes("first", a=[1], b=[1])
    votes(a=[1], b=[0])
    page.goto(studio.start() + "/review")
    page.get_by_role("combobox", name="Set").click()
    page.get_by_role("option", name="s", exact=True).click()
    expect(page.locator(".notice[data-turn]")).to_be_attached()
    page.keyboard.press("0")
    expect(page.get_by_text("Every disagreement is settled")).to_be_visible()
    assert list(workspace.rulings("s").ruling) == ["0"]
