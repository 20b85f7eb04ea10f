"""The main job as a user does it. CI also runs this against the wheel."""

import re

from playwright.sync_api import expect

from paths import ROOT
from scripted import wait_until

EXAMPLES = ROOT / "data" / "examples"


def test_from_a_file_to_the_report_on_real_models(small_models, studio, page, workspace):
    page.goto(studio.start())
    page.locator("input[type=file]").set_input_files(EXAMPLES / "questions.csv")
    expect(page.get_by_text("Nothing is stored yet")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("12 questions added.", exact=True)).to_be_visible()

    page.get_by_role("link", name="Run agents on them").click()
    for model in ("embedded/smollm2-360m", "embedded/flan-t5-base"):
        page.get_by_role("button", name=f"Remove {model}").click()
    expect(page.get_by_text("36 answers and 72 verdicts.")).to_be_visible()
    page.get_by_role("button", name="Launch").click()
    expect(page.get_by_text(re.compile(r"of 108 calls · about .* left"))).to_be_visible(timeout=180_000)

    page.reload()
    assert workspace.runs("questions")[0].state == "running"
    expect(page.get_by_text("Run 1", exact=True)).to_be_visible()
    studio.kill()
    wait_until(lambda: workspace.runs("questions")[0].state != "running", 300)
    page.goto(studio.start() + "/runs")
    expect(page.get_by_text("108 of 108 calls")).to_be_visible()

    queue = workspace.disagreements("questions")
    page.get_by_role("link", name="Review disagreements").click()
    expect(page.locator(".jr-conversation").first).to_contain_text(queue.question[0])
    expect(page.locator(".jr-rater")).to_have_count(2)
    expect(page.locator(".notice[data-turn]")).to_be_attached()
    page.keyboard.press("1")
    expect(page.get_by_text(f"Item 2 of {len(queue)}")).to_be_visible()
    assert workspace.case(queue["item"][0], "questions").ruling == "1"

    page.get_by_role("link", name="Agreement").click()
    found = workspace.agreement("questions")
    expect(page.locator(".jr-figure").first).to_contain_text(f"{found.alpha.value:z.2f}")
    expect(page.locator(".jr-figure").last).to_have_text(f"1 of {len(queue)}")
    expect(page.locator(".st-key-figure_pairs")).to_contain_text(f"{found.pairs.value[0]:z.2f}")

    page.get_by_role("link", name="Results").click()
    page.get_by_text("Radar", exact=True).click()
    expect(page.locator(".st-key-figure_radar .polarlayer .trace")).to_have_count(1)

    page.get_by_role("link", name="Overview").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    assert "has 12 questions" in download.value.path().read_text(encoding="utf-8")


def test_the_demo_opens_with_the_theme(studio, page):
    page.goto(studio.start("demo"))
    expect(page.get_by_text("reference (model-labelled)").first).to_be_visible()
    expect(page.get_by_role("button", name="Pass").first).to_have_css("background-color", "rgb(31, 95, 153)")
    assert list(studio.folder.iterdir()) == []
