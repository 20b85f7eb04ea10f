import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from juryroom_studio.door import HEADER, Door

PHRASE, PAGE = "open sesame", {"accept": "text/html"}


class House:
    """A door in front of an app that says who came in, with a clock that the test moves."""

    def __init__(self, **options):
        self.now = 1000.0
        self.door = Door(PHRASE, clock=lambda: self.now, **options)

        def who(request):
            visitor = self.door.visitor(request.headers[HEADER])
            return PlainTextResponse("host" if visitor.host else f"guest {visitor.name}")

        async def stream(socket):
            await socket.accept()
            await socket.receive()

        routes = [WebSocketRoute("/stream", stream), Route("/{path:path}", who, methods=["GET", "PUT"])]
        self.app = Starlette(routes=routes, middleware=[Middleware(self.door.guard)])

    def browser(self):
        return TestClient(self.app, base_url="http://127.0.0.1", client=("127.0.0.1", 5000))


def join(browser, name="Ana", passphrase=PHRASE, path="/"):
    return browser.post(path, data={"name": name, "passphrase": passphrase}, headers=PAGE)


@pytest.fixture
def house():
    return House()


def test_nothing_is_served_without_the_passphrase_not_even_to_loopback(house):
    browser = house.browser()
    assert "Passphrase" in browser.get("/review", headers=PAGE).text
    assert [browser.get(path).status_code for path in ("/", "/media/a.csv", "/_stcore/health")] == [401] * 3
    assert browser.put("/_stcore/upload_file/a/b").status_code == 401
    with pytest.raises(WebSocketDisconnect), browser.websocket_connect("ws://127.0.0.1/stream"):
        pass
    wrong = join(browser, name="<b>", passphrase="open barley")
    assert wrong.status_code == 403 and "&lt;b&gt;" in wrong.text and "barley" not in wrong.text
    assert join(browser, passphrase="x" * 5000).status_code == 413
    assert browser.get("/?host=stale").status_code == 403 and not browser.cookies


def test_a_cookie_keeps_a_guest_in_and_only_the_link_makes_a_host(house, workspace):
    guest, host = house.browser(), house.browser()
    entered = join(guest, " ana ", f"{PHRASE} ", "/review?set=s")
    assert (entered.text, str(entered.url)) == ("guest ana", "http://127.0.0.1/review?set=s")
    assert "HttpOnly" in entered.history[0].headers["set-cookie"]
    assert list(workspace.annotators().name) == ["ana"]
    entered = host.get("/review", params={"set": "s", **house.door.host_link}, headers=PAGE)
    assert (entered.text, str(entered.url)) == ("host", "http://127.0.0.1/review?set=s")
    assert [browser.put("/_stcore/upload_file/a/b").status_code for browser in (guest, host)] == [403, 200]
    assert guest.get("/", headers={HEADER: "other"}).text == "guest ana"
    assert PHRASE not in repr(vars(house.door))


def test_a_name_is_taken_while_its_owner_is_present(house, votes):
    votes(strict=[1])
    first, second = house.browser(), house.browser()
    join(first)
    with first.websocket_connect("ws://127.0.0.1/stream"):
        house.now += 3600
        assert "Ana is here already" in join(second, "ANA").text
    assert [join(second, name).status_code for name in ("ana", "Strict", "", "a,b")] == [409, 400, 400, 400]
    house.now += 60
    assert join(second, "ana").text == "guest Ana"
    assert first.get("/").status_code == 401


def test_wrong_tries_slow_down_even_the_right_one(house):
    browser = house.browser()
    assert [join(browser, passphrase="no").status_code for _ in range(6)] == [403] * 5 + [429]
    assert "in 2 seconds" in join(browser).text
    house.now += 2
    assert join(browser, passphrase="no").status_code == 403
    assert "in 4 seconds" in join(browser).text
    house.now += 4
    assert join(browser).text == "guest Ana"


def test_those_who_only_watch_give_no_name(workspace):
    assert join(House(named=False).browser()).text == "guest None"
    assert workspace.annotators().empty


@pytest.mark.parametrize("passphrase", ["", "short", " " * 9])
def test_the_flag_refuses_without_a_passphrase(cli, workspace, monkeypatch, passphrase):
    monkeypatch.setenv("JURYROOM_PASSPHRASE", passphrase)
    for command in ([], ["demo"]):
        code, _, refusal = cli(*command, "--team", "--address", "127.0.0.1")
        assert code == 1 and "needs a passphrase" in refusal
    assert "needs --team" in cli("--address", "127.0.0.1")[2]
    assert workspace.sets().empty
