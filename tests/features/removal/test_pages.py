from pages import press, ran, show, words


def test_a_second_click_removes_no_second_indicator_and_the_first_comes_back(workspace, rated, file):
    def names():
        return [one.name for one in workspace.indicators("s").indicators]

    rated()
    workspace.import_indicators(file("agent,experts,sales\nant,1,3\nbee,2,4\n"), "s")
    app = press(show("validity", validity="indicators"), "Remove this one")
    assert [button.disabled for button in app.button if button.label == "Remove this one"] == [True]
    assert (names(), "Removed experts." in words(app)) == (["sales"], True)
    press(app, "Undo")
    assert names() == ["experts", "sales"]


def test_each_dialog_counts_what_would_go(workspace, rated):
    rated()
    workspace.save_questions(workspace.questions("s")[:0], "s", archive=["q0"])
    workspace.save_rubric("mine", [{"name": "x", "scale": "pass/fail", "description": "Fine?"}])
    workspace.save_judge("rule", {"kind": "regex", "pattern": "a"})
    assert "would remove 1 rubric version" in words(press(show("rubrics", rubric="mine"), "Delete"))
    app = show("models", judge="rule")
    app.session_state["view_models"] = "Judges"
    assert "would remove 1 saved version" in words(press(ran(app), "Delete"))
    app = show("questions")
    app.session_state["view_questions"] = "Archived"
    assert "2 answers and 4 ratings" in words(press(ran(app), "Delete all 1 question"))
    assert len(workspace.questions("s", archived=True)) == 1
