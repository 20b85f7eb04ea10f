"""A host and a guest in browsers of their own, and the report with no network."""

import hashlib
import ssl

from playwright.sync_api import expect

from scripted import wait_until

PASSPHRASE = "only on loopback"


def join(page, url, name):
    page.goto(url)
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Passphrase").fill(PASSPHRASE)
    page.get_by_role("button", name="Join").click()
    return page


def test_a_live_round_from_the_door_to_the_reveal(studio, page, workspace, votes, monkeypatch):
    votes(a=[1, 1, 0], b=[0, 1, 0])
    workspace.tag_questions(["q2"], "s", split="private")
    monkeypatch.setenv("JURYROOM_PASSPHRASE", PASSPHRASE)
    page.goto(studio.start("--team", "--address", "127.0.0.1"))
    guest = join(page.context.browser.new_page(), studio.url, "Ann")
    expect(guest.get_by_text("No round is under way")).to_be_visible()
    expect(guest.get_by_role("link", name="Runs")).to_have_count(0)

    page.get_by_role("link", name="Live round").click()
    page.get_by_role("button", name="Start a round").click()
    expect(guest.get_by_text("Item 1 of 2")).to_be_visible()
    expect(guest.get_by_text("Why a")).to_have_count(0)
    guest.get_by_role("button", name="Fail").click()
    expect(guest.get_by_text("You said")).to_be_visible()
    guest.get_by_label("Note").press_sequentially("Too short")
    expect(guest.get_by_text("You said fail, with that note")).to_be_visible()
    wait_until(lambda: workspace.live_vote("Ann").note == "Too short")
    guest.reload()
    expect(guest.get_by_text("You said fail")).to_be_visible()
    guest.get_by_label("Note").press("End")
    assert workspace.labels("s").empty

    page.get_by_role("button", name="Reveal").click()
    for screen in (page, guest):
        expect(screen.get_by_text("Why a")).to_be_visible()
    guest.keyboard.type(", I think")
    wait_until(lambda: workspace.labels("s").note[0] == "Too short, I think")
    assert workspace.labels("s")[["annotator", "value", "seen"]].to_numpy().tolist() == [["Ann", "0", False]]

    guest.get_by_role("link", name="Questions").click()
    expect(guest.get_by_text("Hidden here: 1 private question")).to_be_visible()


def test_two_guests_label_over_https_on_a_set_with_private_questions(studio, page, workspace, votes, monkeypatch):
    votes(a=[1, 1, 0], b=[0, 0, 1])
    workspace.tag_questions(["q2"], "s", split="private")
    workspace.draw("s")
    monkeypatch.setenv("JURYROOM_PASSPHRASE", PASSPHRASE)
    host_link = studio.start("--team", "--address", "127.0.0.1", "--https")
    printed = next(line for line in studio.process.stdout if line.startswith("  "))
    served = ssl.get_server_certificate(("127.0.0.1", int(studio.url.rpartition(":")[2])))
    assert bytes.fromhex(printed.replace(":", "")) == hashlib.sha256(ssl.PEM_cert_to_DER_cert(served)).digest()
    ann, bo = (page.context.browser.new_page(ignore_https_errors=True) for _ in range(2))

    def label_both(guest, verdict):
        for place in (1, 2):
            expect(guest.get_by_text(f"Item {place} of 2")).to_be_visible()
            expect(guest.get_by_text("Why a")).to_have_count(0)
            guest.get_by_role("button", name=verdict).click()
            expect(guest.get_by_text("Why a")).to_be_visible()
            guest.get_by_role("button", name="Next").click()
        expect(guest.get_by_text("Your queue is done")).to_be_visible()

    label_both(join(ann, f"{studio.url}/review?mode=audit", "Ann"), "Pass")
    ann.close()
    expect(join(bo, studio.url, "ann").get_by_role("alert")).to_contain_text("belongs to another browser")
    join(bo, f"{studio.url}/review?mode=triage&all=yes", "Bo")
    expect(bo.get_by_text("Left out, to keep them blind for Audit: 2 items")).to_be_visible()
    expect(bo.locator(".jr-verdict")).to_have_count(0)
    bo.get_by_text("Audit", exact=True).click()
    label_both(bo, "Fail")
    given = workspace.labels("s")[["annotator", "value", "seen"]].to_numpy().tolist()
    assert given == [["Ann", "1", False]] * 2 + [["Bo", "0", False]] * 2

    page.goto(host_link.replace("?", "/people?"))
    page.get_by_role("button", name="Edit").last.click()
    page.get_by_role("button", name="Free the name").click()
    expect(page.get_by_text("The next guest who joins as Bo")).to_be_visible()
    bo.reload()
    expect(bo.get_by_role("alert")).to_contain_text("Join again")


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
