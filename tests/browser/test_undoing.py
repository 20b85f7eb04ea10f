"""Import a wrong file over a set and undo it; then rename the set, cut it down and delete it."""

import re

from playwright.sync_api import expect

HEADER = "question_id,question,reference,agent,answer,criterion,rater,rater_kind,value\n"
RATED = "".join(
    f"q{i},Has a zebrafish {i} fins?,No,{agent},Says {agent},right,judge,judge,{i % 2}\n"
    for i in range(1, 7)
    for agent in ("ant", "bee")
)
WRONG = "id,question,reference\nq1,Where is order 4411 of Jane Roe?,In transit\nq9,Can Jane Roe get a refund?,Yes\n"


def click(page, name):
    page.get_by_role("button", name=name, exact=isinstance(name, str)).last.click()


def manage(page, entry):
    expect(page.get_by_role("dialog")).to_have_count(0)
    click(page, re.compile("Manage"))
    page.get_by_role("menuitem", name=entry).click()


def holding(workspace, word):
    return [path.name for path in workspace.path.rglob("*") if path.is_file() and word in path.read_bytes()]


def test_undo_an_import_and_delete_a_set(studio, page, workspace, file):
    workspace.import_ratings(file(HEADER + RATED, "verdicts.csv"), "suport")
    before, backup = workspace.questions("suport"), workspace.back_up()
    page.goto(studio.start())
    click(page, re.compile("Import$"))
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(file(WRONG, "customer-log.csv"))
    expect(page.get_by_text("The import will give: 1 question added, 1 changed.")).to_be_visible()
    expect(page.get_by_role("dialog").get_by_test_id("stDataFrame").first).to_contain_text("Has a zebrafish 1 fins?")
    click(page, "Import")
    click(page, re.compile("Undo this import"))
    expect(page.get_by_text("Undoing import 2 (customer-log.csv) would remove 1 question")).to_be_visible()
    assert holding(workspace, b"Jane Roe")
    click(page, "Undo import 2")
    expect(page.get_by_text("Undoing import 2 (customer-log.csv) removed 1 question")).to_be_visible()
    assert workspace.questions("suport").equals(before)
    assert holding(workspace, b"Jane Roe") == []

    workspace.rule(workspace.disagreements("suport", agreed=True)["item"][0], 1, "suport")
    manage(page, "List or undo imports")
    expect(page.get_by_text("Later work rests on this import, and goes with it: 1 ruling.")).to_be_visible()
    expect(page.get_by_role("button", name="Undo import 1")).to_be_disabled()
    page.keyboard.press("Escape")

    manage(page, "Rename the set")
    page.get_by_label("Name", exact=True).fill("support")
    click(page, "Rename")
    expect(page).to_have_url(re.compile("set=support"))

    manage(page, "Delete agents or raters")
    page.get_by_role("combobox", name=re.compile("Agents, with")).fill("bee")
    page.get_by_role("option", name="bee").click()
    expect(page.get_by_text("Deleting bee would remove 1 agent, 6 answers and 6 ratings.")).to_be_visible()
    page.get_by_text("Delete agents or raters").last.click()
    click(page, "Delete for good")
    expect(page.get_by_text(f"This backup still holds some of it: {backup}")).to_be_visible()

    assert sorted(holding(workspace, b"zebrafish")) == [backup.name, "juryroom.duckdb"]
    manage(page, "Delete the set")
    expect(page.get_by_text("Deleting the set support would remove 1 set, 6 questions, 1 agent")).to_be_visible()
    page.get_by_text("Also delete 1 backup").click()
    page.get_by_role("button", name="Delete for good").dblclick()
    expect(page.get_by_text("Can I trust this score?")).to_be_visible()
    assert (workspace.sets().empty, holding(workspace, b"zebrafish")) == (True, [])
