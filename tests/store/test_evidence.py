from juryroom.store import checks, exposures, questions, statements


def test_the_latest_statement_counts_and_none_withdraws(workspace):
    with workspace._database.write() as tables:
        for name, value in [("a", 1), ("b", {"x": [2]}), ("c", 3), ("a", "again"), ("c", None)]:
            statements.state(tables, "set", "topic", name, value)
        assert list(statements.stated(tables, "set", "topic").items()) == [("a", "again"), ("b", {"x": [2]})]
        assert statements.stated(tables, "other set", "topic") == {}


def test_a_check_does_not_vouch_for_a_question_that_was_edited_or_added_since(workspace, file):
    workspace.import_questions(file("id,question\na,One?\nb,Two?\n"), "s")
    with workspace._database.write() as tables:
        set_id = questions.find_set(tables, "s")
        rows = [checks.Row(v.question.key, v.basis, False, {}) for v in questions.current(tables, set_id)]
        for subject in ("kept", "kept", "dropped"):
            checks.add(tables, set_id, "overlap", subject, {"n": 13}, rows)
        checks.withdraw(tables, set_id, "overlap", "dropped")
    workspace.import_questions(file("id,question\nb,Three?\nc,Four?\n"), "s")
    with workspace._database.read() as tables:
        [check] = checks.current(tables, set_id)
    assert (check.subject, check.report, check.rows, check.unchecked) == ("kept", {"n": 13}, rows[:1], ["b", "c"])


def test_an_exposure_is_noted_once(workspace):
    with workspace._database.write() as tables:
        for keys in (["a", "a"], ["a", "b"]):
            exposures.note(tables, "set", keys, "openai", "openai/x", "trial")
        assert tables.rows("SELECT question FROM exposures ORDER BY 1") == [("a",), ("b",)]
