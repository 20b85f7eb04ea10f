import re

import pytest

from juryroom import JuryroomError
from juryroom.features.labels.labels import shown_order
from pages import desk, labelled, press, ran, show, words

SECRETS = ("Why", "oracle", "contrarian", "bot", "Ruled:", "Hunch")


def cards(app):
    """The text of each answer on screen, by its title."""
    return dict(re.findall(r'jr-answer-title">([^<]*)</div>.*?<div class="jr-text">([^<]*)', desk(app)))


def verdict_of(app, rater):
    return re.search(rf'>([^<]*)</span><div class="jr-who"><div class="jr-name">{rater}<', words(app))[1]


def audit(**more):
    return show("review", set="s", mode="audit", **{"as": "Ann"}, **more)


@pytest.fixture
def pairs(workspace, file):
    """Eight pairs. The good answer is stored as A in half of them, and the judge always prefers it."""
    sides = [("x,good,y,bad", "A"), ("x,bad,y,good", "B")] * 4
    lines = [f"Q{n}?,{answers},oracle,{good}" for n, (answers, good) in enumerate(sides)]
    workspace.import_ratings(file("\n".join(["question,agent_a,answer_a,agent_b,answer_b,rater,value", *lines])), "s")
    queue = workspace.disagreements("s", agreed=True)
    return {row.item: row.verdicts["oracle"] for row in queue.itertuples()}


def test_answers_are_read_before_any_verdict(workspace):
    said = [{"role": role, "content": f"Said by the {role}"} for role in ("user", "assistant", "user", "assistant")]
    rows = [{"agent": "bot", "question": "One?", "answer": "", "answer_status": "failed"}]
    rows += [{"agent": "bot", "messages": said}, {"agent": "bot", "question": "Three?", "answer": "Last"}]
    workspace.import_answers(rows, "s")
    shown = words(show("review", set="s"))
    assert "Answer 1 of 2" in shown and shown.count("Said by the assistant") == 2
    assert [one.text for one in workspace.transcript(2, "s").transcripts[0]] == ["Three?", "Last"]
    for number in (0, 3):
        with pytest.raises(JuryroomError, match="no answer number"):
            workspace.transcript(number, "s")


def test_audit_shows_nothing_until_the_verdict_is_in(workspace, votes):
    votes(oracle=[1, 1], contrarian=[0, 0])
    assert "Say who you are" in words(show("review", mode="audit"))
    app = press(audit(), "Label 50")
    first, second = workspace.to_label("Ann", "s")["item"]
    workspace.label("Bo", {first: 0, second: 0}, "s", note="Hunch")
    workspace.rule(first, 0, "s")
    app = audit()
    assert [secret for secret in SECRETS if secret in desk(app)] == []
    assert not labelled(app.button, "Prompts")
    assert not labelled(app.button, "Retract")
    press(app, "Pass")
    assert all(secret in desk(app) for secret in SECRETS)
    assert verdict_of(app, "Your verdict") == "pass"

    assert "the gate keeps your blind verdict" in words(press(app, "Undo"))
    for label in ("Fail", "Rule", "Cause", "Judge wrong", "Fail"):
        press(app, label)
    assert workspace.rulings("s").to_numpy().tolist() == [[first, "0", "", "judge wrong", "Ann"]]
    assert workspace.drawn("s").label[0] == "fail or pass"

    assert [secret for secret in SECRETS if secret in desk(app)] == []
    labelled(app.text_input, "Note")[0].set_value("Not my field")
    assert "Your queue is done" in words(press(app, "Skip"))
    skip = workspace.labels("s", annotator="Ann").iloc[-1]
    assert list(skip[["item", "status", "note"]]) == [second, "skipped", "Not my field"]
    assert "nothing left to draw" in words(press(app, "Label 50"))


def test_without_the_reveal_undo_is_still_blind_and_a_reload_goes_on(workspace, votes):
    votes(oracle=[1, 1, 1], contrarian=[0, 0, 0])
    app = press(press(audit(quick="yes"), "Label 50"), "Pass")
    assert "gate" not in words(press(app, "Undo"))
    press(press(app, "Fail"), "Back")
    assert [secret for secret in SECRETS if secret in desk(app)] == []
    assert workspace.labels("s")[["value", "seen", "revealed"]].to_numpy().tolist() == [["0", False, False]]
    assert "Item 2 of 3 · 1 done" in words(audit())


def test_a_verdict_on_a_pair_names_the_answer_on_screen(workspace, pairs):
    assert len({(good, shown_order(item, "Ann")) for item, good in pairs.items()}) == 4
    app = press(audit(), "Label 50")
    for _ in pairs:
        good, bad = ("A", "B") if cards(app)["Answer A"] == "good" else ("B", "A")
        press(app, good)
        assert verdict_of(app, "Your verdict") == verdict_of(app, "oracle") == good
        assert [title[7] for title, answer in cards(app).items() if answer == "good"] == [good]
        labelled(press(app, "Rule").text_input, "Note")[0].set_value(f"{bad} wins")
        press(app, bad)
    assert f"Ruled: {bad}. {bad} wins By Ann" in words(press(app, "Back"))
    labels = workspace.labels("s")
    assert dict(zip(labels["item"], labels.value, strict=True)) == pairs
    assert list(labels.order) == [shown_order(item, "Ann") for item in labels["item"]]
    for ruled in workspace.rulings("s").itertuples():
        assert {ruled.ruling, pairs[ruled.item]} == {"A", "B"}
        assert (ruled.note[0] != ruled.ruling) == ("other way round" in ruled.note)


def test_triage_spares_drawn_items_and_what_it_showed_is_not_blind(workspace, votes):
    votes(a=[1] * 3, b=[0] * 3)
    workspace.draw("s", count=2, seed=0)
    shown, unseen = workspace.to_label("Ann", "s")["item"]
    workspace.label("Bo", {shown: 1}, "s")
    app = show("review", set="s", item=shown, quick="yes", **{"as": "Ann"})
    assert "blind for Audit: 1 item" in words(app) and shown in desk(app)
    ran(app.segmented_control(key="choose_mode").set_value("audit"))
    assert "your label is not blind" in words(press(app, "Pass"))
    press(app, "Pass")
    labels = workspace.labels("s", annotator="Ann")
    assert labels[["item", "seen"]].to_numpy().tolist() == [[unseen, False], [shown, True]]
    press(ran(app.segmented_control(key="choose_mode").set_value("triage")), "Pass")
    assert list(workspace.rulings("s").annotator) == ["Ann"]


def test_queues_search_a_fixed_reference_and_the_causes(workspace, votes):
    votes(a=[1, 1, 1], b=[0, None, 0])
    assert "not in s" in words(show("review", item="nowhere"))
    app = show("review", queue="people")
    assert "needs verdicts from 2 people" in words(app)
    assert "Judges disagree · 2" in app.selectbox(key="choose_queue").options
    ran(app.selectbox(key="choose_queue").set_value("judges"))
    assert "Item 1 of 1" in words(ran(app.text_input(key="choose_search").set_value("answer 2")))
    press(app, "Fix the reference").text_area[0].set_value("two | 2")
    assert "out of the scores: 2 ratings" in words(press(app, "Save the reference"))
    assert workspace.questions("s").references[2] == ["two", "2"]
    assert "You fixed the reference of 1 question" in words(press(app, "Pass"))
    app = show("review", mode="causes")
    app.session_state["chart_causes_0"] = {"selection": {"points": [{"customdata": ["reference wrong"]}]}}
    assert all(text in words(ran(app)) for text in ("Rulings: reference wrong", "1 item on c", "Answer 2"))


def test_an_item_with_an_open_assignment_shows_in_no_queue_and_no_link(workspace, votes):
    votes(oracle=[1, 1], contrarian=[0, 0])
    workspace.draw("s")
    first, second = workspace.to_label("Ann", "s")["item"]
    workspace.label("Ann", {first: 1, second: 1}, "s")
    workspace.save_annotator("Bo")
    workspace.assign(["Bo"], "s", items=[first])
    assert workspace.kept_blind("s") == {first}
    app = show("review", set="s", item=first)
    assert "opens only in Audit" in words(app) and second in desk(app) and first not in desk(app)
    workspace.label("Bo", {first: 0}, "s")
    assert first in desk(show("review", set="s", item=first))


def test_audit_outlasts_a_change_of_set_and_fixes_a_reference_blind(workspace, votes):
    for name in ("s", "t"):
        votes(name, oracle=[1], contrarian=[0])
        workspace.draw(name)
    app = ran(labelled(audit().selectbox, "Set")[0].set_value("t"))
    assert not labelled(app.button, "Cause")
    press(app, "Fix the reference").text_area[0].set_value("1 July 1960")
    assert '"1 July 1960"' in words(press(app, "Save the reference"))
    assert [secret for secret in SECRETS if secret in desk(app)] == []


def test_a_search_shows_its_match_even_if_that_is_settled(workspace, votes):
    votes(oracle=[1, 1], contrarian=[0, 0])
    workspace.rule(item := workspace.disagreements("s")["item"][1], 1, "s", note="Hunch")
    assert item in desk(show("review", set="s", search="hunch"))


def test_results_list_no_answer_that_waits_for_a_blind_label(workspace, file):
    rows = [f"Q{n}?,{agent},Said by {agent},judge,{verdict}" for n in range(3) for agent, verdict in ("x1", "y0")]
    workspace.import_ratings(file("\n".join(["question,agent,answer,rater,value", *rows])), "s")
    assert "Said by x" in words(show("results", results="compare"))
    workspace.draw("s")
    said = words(show("results", results="compare"))
    assert "Said by" not in said and "blind for Audit: 3 pairs" in said


def test_what_another_tab_showed_before_anyone_gave_a_name_is_not_blind(workspace, votes):
    votes(a=[1] * 2, b=[0] * 2)
    workspace.draw("s", seed=0)
    shown, unseen = workspace.to_label("Ann", "s")["item"]
    workspace.label("Bo", {shown: 1, unseen: 1}, "s")
    app = audit(quick="yes")
    show("review", set="s", item=shown)
    press(press(app, "Pass"), "Pass")
    labels = workspace.labels("s", annotator="Ann")
    assert labels[["item", "seen"]].to_numpy().tolist() == [[shown, True], [unseen, False]]


def test_a_note_is_stored_with_a_verdict_already_given_and_otherwise_waits(workspace, votes):
    votes(a=[1] * 3, b=[0] * 3)
    ruled, still_open, _ = workspace.disagreements("s")["item"]
    workspace.rule(ruled, 1, "s", annotator="Bo")

    def note(app):
        return labelled(app.text_input, "Note")[0]

    for item in (ruled, still_open):
        ran(note(show("review", set="s", item=item)).set_value(f"On {item}"))
    press(press(show("review", set="s", item=ruled), "Cause"), "Judge wrong")
    assert workspace.rulings("s").to_numpy().tolist() == [[ruled, "1", f"On {ruled}", "judge wrong", "Bo"]]
    press(show("review", set="s", item=still_open), "Fail")
    assert workspace.case(still_open, "s").note == f"On {still_open}"
    ran(note(press(press(audit(), "Label 50"), "Pass")).set_value("After the reveal"))
    assert list(workspace.labels("s").note) == ["After the reveal"]


def test_triage_counts_an_imported_settled_verdict_as_settled_and_undo_brings_it_back(workspace, votes):
    votes(person1=[1, 1], person2=[0, 0], person_final=[1, None])
    app = show("review", set="s")
    assert "Item 2 of 2, worst first · 1 settled" in words(app)
    assert "Ruled: pass. By person_final." in words(press(app, "Back")) and not labelled(app.button, "Retract")
    press(app, "Fail")
    assert list(workspace.rulings("s").ruling) == ["0"]
    assert "Ruled: pass. By person_final." in words(press(app, "Undo"))
    assert workspace.rulings("s", imported=False).empty


def test_a_score_is_typed_in_triage_in_a_calibration_round_and_in_a_live_round(workspace, votes, few_resamples):
    def score(app, verb, number):
        labelled(app.number_input, "Ruling" if verb == "Rule" else verb)[0].set_value(number)
        return press(app, verb)

    votes(scale="0..100", a=[10.5, 20, 30], b=[90, 80, 70])
    score(score(show("review", set="s"), "Rule", 42.5), "Rule", 7)
    assert list(workspace.rulings("s").ruling) == ["42.5", "7"]
    workspace.start_round([workspace.save_annotator("Ann")], "s", count=2)
    app = score(show("people", people="round", **{"as": "Ann"}), "Score", 12.25)
    assert labelled(press(app, "Back").number_input, "Score")[0].value == 12.25
    assert "Points above the key" in words(score(score(app, "Score", 13), "Score", 50))
    workspace.start_live_round("s", count=1)
    score(show("live", **{"as": "Ann"}), "Label", 61)
    assert workspace.live_vote("Ann").value == "61"
