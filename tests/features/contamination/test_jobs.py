import pytest

from juryroom import JuryroomError
from juryroom.domain.progress import Progress
from juryroom.errors import Stopped


@pytest.fixture
def carry_out(workspace, file):
    workspace.import_questions(file("question\nWhy?"), "s")
    return lambda check, wait=True: workspace._launch_check("order", "s", check, wait, None)


def test_a_check_reports_as_it_goes_and_keeps_a_second_one_out(workspace, carry_out):
    def check(worker):
        worker.expect(3, 1)
        worker.report("Asking")
        worker.flush()
        assert workspace.check_progress("order", "S") == Progress("running", "Asking", 1, 3)
        assert workspace.check_progress("overlap", "s") is None
        with pytest.raises(JuryroomError, match="under way"):
            carry_out(print, wait=False)
        return "Asked three."

    assert carry_out(check) == "Asked three."
    assert workspace.check_progress("order", "s") == Progress("done", "Asked three.", 1, 3)


def test_a_stop_ends_the_check_but_not_the_next_check(workspace, carry_out, cli):
    def check(worker):
        assert "stops in a moment" in cli("check", "stop", "order", "--set", "s")[1]
        worker.check_for_stop()

    with pytest.raises(Stopped):
        carry_out(check)
    assert cli("check", "status", "order", "--set", "s", "--json")[1]["state"] == "stopped"
    carry_out(lambda worker: worker.check_for_stop())
    assert workspace.check_progress("order", "s").state == "done"


@pytest.mark.parametrize(
    ("error", "state", "words"),
    [(JuryroomError("No model."), "failed", "No model."), (KeyError(), "interrupted", "early")],
)
def test_a_check_that_ends_badly_says_so(workspace, carry_out, error, state, words):
    def check(_):
        raise error

    with pytest.raises(type(error)):
        carry_out(check)
    now = workspace.check_progress("order", "s")
    assert now.state == state and words in now.message


def test_an_unknown_kind_or_subject_is_refused(workspace, carry_out):
    with pytest.raises(JuryroomError, match="Choose from: overlap"):
        workspace.stop_check("../worker", "s")
    with pytest.raises(JuryroomError, match="It has: none"):
        workspace.forget_check("order", "bot", "s")
