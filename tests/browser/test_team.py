"""A host and a guest in browsers of their own, and the report with no network."""

from playwright.sync_api import expect


def test_a_live_round_from_the_door_to_the_reveal(studio, page, workspace, votes, monkeypatch):
    votes(a=[1, 1, 0], b=[0, 1, 0])
    workspace.tag_questions(["q2"], "s", split="private")
    monkeypatch.setenv("JURYROOM_PASSPHRASE", "only on loopback")
    page.goto(studio.start("--team", "--address", "127.0.0.1"))
    guest = page.context.browser.new_page()
    guest.goto(studio.url)
    guest.get_by_label("Your name").fill("Ann")
    guest.get_by_label("Passphrase").fill("only on loopback")
    guest.get_by_role("button", name="Join").click()
    expect(guest.get_by_text("No round is under way")).to_be_visible()
    expect(guest.get_by_role("link", name="Runs")).to_have_count(0)

    page.get_by_role("link", name="Live round").click()
    page.get_by_role("button", name="Start a round").click()
    expect(guest.get_by_text("Item 1 of 2")).to_be_visible()
    expect(guest.get_by_text("Why a")).to_have_count(0)
    guest.get_by_role("button", name="Fail").click()
    expect(guest.get_by_text("You said")).to_be_visible()
    assert workspace.labels("s").empty

    page.get_by_role("button", name="Reveal").click()
    for screen in (page, guest):
        expect(screen.get_by_text("Why a")).to_be_visible()
    assert workspace.labels("s")[["annotator", "value"]].to_numpy().tolist() == [["Ann", "0"]]

    guest.get_by_role("link", name="Questions").click()
    expect(guest.get_by_text("Hidden here: 1 private question")).to_be_visible()


def test_the_report_downloads_and_draws_its_charts_offline(studio, page, votes, tmp_path):
    votes(a=[1, 1, 0, 1], b=[0, 1, 0, 1])
    page.goto(studio.start() + "/overview")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    download.value.save_as(tmp_path / "report.html")
    studio.kill()
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".js-plotly-plot .main-svg").first).to_be_visible()
    expect(page.get_by_text("Why b")).to_be_visible()
