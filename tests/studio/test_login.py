import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from juryroom import JuryroomError
from juryroom_studio.server import browsers
from juryroom_studio.server.login import HEADER, Login

PHRASE, PAGE = "open sesame", {"accept": "text/html"}


class Site:
    """A login in front of an app that says who came in, with a clock that the test moves."""

    def __init__(self, **options):
        self.now = 1000.0
        self.login = Login(PHRASE, clock=lambda: self.now, **options)

        def who(request):
            visitor = self.login.visitor(request.headers[HEADER])
            return PlainTextResponse("host" if visitor.host else f"guest {visitor.name}")

        async def stream(socket):
            await socket.accept()
            await socket.receive()

        routes = [WebSocketRoute("/stream", stream), Route("/{path:path}", who, methods=["GET", "PUT"])]
        self.app = Starlette(routes=routes, middleware=[Middleware(browsers.remember), Middleware(self.login.guard)])

    def browser(self, scheme="http", cookies=None):
        return TestClient(self.app, base_url=f"{scheme}://127.0.0.1", client=("127.0.0.1", 5000), cookies=cookies)


def join(browser, name="Ana", passphrase=PHRASE, path="/"):
    browser.get(path, headers=PAGE)
    return browser.post(path, data={"name": name, "passphrase": passphrase}, headers=PAGE)


@pytest.fixture
def site():
    return Site()


def test_nothing_is_served_without_the_passphrase_not_even_to_loopback(site):
    browser = site.browser()
    assert "Passphrase" in browser.get("/review", headers=PAGE).text
    assert [browser.get(path).status_code for path in ("/", "/media/a.csv", "/_stcore/health")] == [401] * 3
    assert browser.put("/_stcore/upload_file/a/b").status_code == 401
    with pytest.raises(WebSocketDisconnect), browser.websocket_connect("ws://127.0.0.1/stream"):
        pass
    wrong = join(browser, name="<b>", passphrase="open barley")
    assert wrong.status_code == 403 and "&lt;b&gt;" in wrong.text and "barley" not in wrong.text
    assert join(browser, passphrase="x" * 5000).status_code == 413
    assert browser.get("/?host=stale").status_code == 403 and list(browser.cookies) == ["juryroom-browser"]


def test_a_cookie_keeps_a_guest_in_and_only_the_link_makes_a_host(site, workspace):
    guest, host = site.browser(), site.browser()
    entered = join(guest, " ana ", f"{PHRASE} ", "/review?set=s")
    assert (entered.text, str(entered.url)) == ("guest ana", "http://127.0.0.1/review?set=s")
    assert "HttpOnly" in entered.history[0].headers["set-cookie"]
    assert list(workspace.annotators().name) == ["ana"]
    entered = host.get("/review", params={"set": "s", **site.login.host_link}, headers=PAGE)
    assert (entered.text, str(entered.url)) == ("host", "http://127.0.0.1/review?set=s")
    assert [browser.put("/_stcore/upload_file/a/b").status_code for browser in (guest, host)] == [403, 200]
    assert guest.get("/", headers={HEADER: "other"}).text == "guest ana"
    assert PHRASE not in repr(vars(site.login))


def test_a_name_stays_with_its_browser_over_a_restart_until_it_is_freed(site, workspace, votes, cli):
    votes(strict=[1])
    [item] = workspace.disagreements("s", agreed=True)["item"]
    join(first := site.browser())
    restarted = Site()
    first, second = restarted.browser(cookies=first.cookies), restarted.browser()
    assert "Ana belongs to another browser" in join(second, "ANA").text
    assert [join(second, name).status_code for name in ("Strict", "", "a,b")] == [400] * 3
    assert join(first, "ana").text == "guest Ana"
    open_tab = workspace.as_guest("Ana", browser=first.cookies["juryroom-browser"])
    open_tab.label("Ana", {item: 1}, "s")
    assert first.cookies["juryroom-browser"].encode() not in (workspace.path / "juryroom.duckdb").read_bytes()

    assert [cli("annotator", "free", "ana", "--json")[1]["freed"] for _ in range(2)] == [True, False]
    assert "no annotator" in cli("annotator", "free", "Zed")[2]
    with pytest.raises(JuryroomError, match="no longer has the name"):
        open_tab.label("Ana", {item: 0}, "s")
    assert "Join again" in first.get("/", headers=PAGE).text
    assert join(second, "ana").text == "guest Ana"
    assert "another browser" in join(first).text


def test_a_name_with_work_or_the_hosts_own_is_not_for_the_taking(site, workspace, votes):
    votes(person=[1])
    workspace.rule(workspace.disagreements("s", agreed=True)["item"][0], 1, "s", annotator="Hal")
    workspace.save_annotator("Invited")
    site.browser().get("/", params=site.login.host_link, headers=PAGE)
    [host] = site.login._visitors.values()
    host.name, browser = "Boss", site.browser()
    assert all("already has work" in join(browser, name).text for name in ("Person", "hal"))
    assert "The host goes by" in join(browser, "boss").text
    assert list(workspace.annotators().name) == ["Invited"]
    assert join(site.browser(), "invited").text == "guest Invited"
    assert workspace.free_name("Hal") and join(browser, "Hal").text == "guest Hal"


def test_over_https_no_cookie_is_ever_sent_in_the_clear(site):
    browser = site.browser("https")
    refused = browser.post("/", data={"name": "Ana", "passphrase": PHRASE}, headers=PAGE)
    assert "Allow cookies" in refused.text and not browser.cookies
    assert join(browser).text == "guest Ana"
    assert [cookie.secure for cookie in browser.cookies.jar] == [True, True]


def test_wrong_tries_slow_down_even_the_right_one(site):
    browser = site.browser()
    assert [join(browser, passphrase="no").status_code for _ in range(6)] == [403] * 5 + [429]
    assert "in 2 seconds" in join(browser).text
    site.now += 2
    assert join(browser, passphrase="no").status_code == 403
    assert "in 4 seconds" in join(browser).text
    site.now += 4
    assert join(browser).text == "guest Ana"


def test_those_who_only_watch_give_no_name(workspace):
    assert join(Site(named=False).browser()).text == "guest None"
    assert workspace.annotators().empty


@pytest.mark.parametrize("passphrase", ["", "short", " " * 9])
def test_the_flag_refuses_without_a_passphrase(cli, workspace, monkeypatch, passphrase):
    monkeypatch.setenv("JURYROOM_PASSPHRASE", passphrase)
    for command in ([], ["demo"]):
        code, _, refusal = cli(*command, "--team", "--address", "127.0.0.1")
        assert code == 1 and "needs a passphrase" in refusal
    assert "needs --team" in cli("--address", "127.0.0.1")[2]
    assert workspace.sets().empty
