import pytest

from juryroom_studio.server.login import Login, Visitor
from juryroom_studio.state import access
from pages import labelled, press, ran, show, words

SECRET = "zebrafish"


@pytest.fixture
def become(monkeypatch):
    def be(name, *, host=False):
        monkeypatch.setattr(access, "login", login := Login("open sesame"))
        login.addresses = ["http://127.0.0.1:1"]
        monkeypatch.setattr(access, "visitor", lambda: Visitor(name, host, 0))

    return be


def buttons(app):
    return {button.label for button in app.button}


def test_the_cache_does_not_hand_the_hosts_result_to_a_guest(mixed, become):
    assert "Item 1 of 80" in words(show("review", all="yes", search="says"))
    become("Ana")
    app = show("review", all="yes", search="says")
    assert "Item 1 of 60" in words(app) and "Hidden here: 10 private questions" in words(app)
    assert buttons(app) == {"Back", "Next"} and str(mixed.path.name) not in words(app).split()


@pytest.mark.parametrize("page", ["questions", "people", "calibration", "results", "agreement", "formality"])
def test_a_guests_pages_offer_nothing_that_is_refused(mixed, become, few_resamples, page):
    become("Ana")
    app = show(page)
    assert not app.error and not buttons(app)
    assert SECRET not in words(app) + "".join(frame.value.to_csv() for frame in app.dataframe)


def test_a_guest_labels_in_audit_whatever_name_the_link_gives(mixed, become):
    mixed.draw("s", count=8, seed=1)
    become("Ana")
    app = press(show("review", mode="audit", **{"as": "Bo"}), "Pass")
    assert list(mixed.labels("s").annotator) == ["Ana"]
    assert not {"Rule", "Fix the reference"} & buttons(app)


def test_read_only_is_so_for_the_host_too(mixed, monkeypatch):
    mixed.start_live_round("s", count=2)
    monkeypatch.setattr(access, "read_only", True)
    assert not any(map(access.offered, ("Runs", "People", "Workspace")))
    assert buttons(show("review", mode="audit")) == {"Back", "Next"}
    assert "Nobody answered" in words(app := show("live")) and not buttons(app)


def test_the_host_rules_on_a_swapped_pair_in_the_stores_terms(workspace, file, few_resamples):
    rows = [f"q{i},Q{i}?,ant,Yes {i},bee,No {i},c,j,A" for i in range(6)]
    header = "question_id,question,agent_a,answer_a,agent_b,answer_b,criterion,rater,value"
    workspace.import_ratings(file("\n".join([header, *rows])), "s")
    app = press(show("live", **{"as": "Ana"}), "Start a round")
    while not (held := workspace.live_round()).swapped:
        workspace.advance_live(held.item)
    app = ran(app)
    assert words(app).index("No ") < words(app).index("Yes ")
    press(press(press(app, "A"), "Reveal"), "A")
    assert (workspace.labels("s").value[0], workspace.labels("s").order[0]) == ("B", "BA")
    assert workspace.case(held.item, "s").ruling == "B"


def test_each_guests_triage_lacks_what_waits_for_them_and_what_it_showed_is_not_blind(mixed, items, become):
    first, second, third, *_ = items[0]
    become("Ana")
    app = show("review", all="yes", item=first)
    mixed.assign([mixed.save_annotator("Ana")], "s", items=[second])
    assert "now waits for a blind verdict" in words(press(app, "Next")) and "As plain" not in words(app)
    mixed.withdraw("Ana", "s")
    assert mixed.seen("Ana", "s") == {first}

    mixed.draw("s", count=80, seed=1)
    mixed.label("Bo", dict.fromkeys(items[0], 1), "s", note="Hunch")
    said = words(show("review", all="yes", item=third))
    assert "Hunch" not in said and "wait for a blind label" in said
    become("Bo")
    assert "Hunch" in words(show("review", all="yes", item=third))
    become("Ana")
    assert "your label is not blind" in words(app := show("review", mode="audit", item=first))
    assert "Hunch" in words(press(app, "Pass"))
    assert list(mixed.labels("s", annotator="Ana").seen) == [True]


def test_a_live_vote_and_its_note_outlast_a_reload_and_the_reveal(mixed, items, become, few_resamples):
    [item, *_], _ = items
    mixed.start_live_round("s", items=[item])
    become("Ana")

    def note(app, typed):
        return ran(labelled(app.text_input, "Note")[0].set_value(typed))

    note(show("live"), "Before")
    note(press(show("live"), "Fail"), "Before and after")
    app = show("live")
    assert "You said fail, with that note" in words(app)
    assert labelled(app.text_input, "Note")[0].value == "Before and after" and mixed.labels("s").empty
    mixed.reveal_live(item)
    note(app, "Even later")
    assert mixed.labels("s")[["value", "note", "seen"]].to_numpy().tolist() == [["0", "Even later", False]]
    assert labelled(show("live").text_input, "Note")[0].value == "Even later"
