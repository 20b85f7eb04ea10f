import inspect
import io

import numpy as np
import pandas as pd
import pytest

from juryroom import JuryroomError, Workspace, arguments, stats

FRAME = pd.DataFrame({"question": ["One?", "Two?"], "id": [1, 2], "agent": "bot", "answer": "Yes"})
METHODS = {name: inspect.unwrap(getattr(Workspace, name)) for name in dir(Workspace) if name[0] != "_"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w.scores(FRAME), "In scores(set_name), set_name must be text, not a data frame. To work on"),
        (
            lambda w: w.import_answers("s", FRAME),
            "set_name must be text, not a data frame. The arguments seem to be in",
        ),
        (lambda w: w.import_answers(FRAME.to_dict("list"), "s"), "not a dict. For a dict of columns give pandas.Data"),
        (lambda w: w.import_questions(FRAME.question, "s"), "not a Series. Name its column, as in series.to_frame"),
        (lambda w: w.import_questions(["One?"], "s"), "not one that holds 'One?'. Each entry must be a dict."),
        (lambda w: w.import_questions(None, "s"), "a data frame or a list of dicts, not None."),
        (lambda w: w.import_questions(io.TextIOWrapper(io.BytesIO()), "s"), "opened with 'rb', a StringIO"),
        (lambda w: w.run("s", judges=[True]), "holds True. Each entry must be text or a function. Give a function its"),
        (lambda w: w.try_judge(True, "s"), "judge must be text, a function or a dict, not True. Give a function"),
        (lambda w: w.scores("s", metric=np.mean([1])), "metric must be text or a function, not "),
        (lambda w: w.scores("s", agent="bot"), "scores(set_name) takes no argument agent. Did you mean agents?"),
        (lambda w: w.scores("s", "tag"), "got 2 arguments by position. Give the others by name."),
        (lambda w: w.draw("s", count="50"), "count must be a whole number, not '50'."),
        (lambda w: w.set_threshold("s", 0.6), "kappa must be a number, not 's'. The arguments seem to be in"),
        (lambda w: w.delete_set("s", dry_run="no"), "dry_run must be True or False, not 'no'."),
        (lambda w: stats.mean_score({1: 0, 2: 1}), "scores must be a list, an array or a Series, not dict"),
        (lambda w: stats.cohen_kappa([1, 0], None), "b must be a list, an array or a Series, not NoneType"),
        (lambda w: Workspace(FRAME), "In Workspace(path), path must be a path or None, not a data frame."),
    ],
)
def test_a_wrong_type_names_the_parameter_and_what_to_give(workspace, call, message):
    with pytest.raises(TypeError) as refusal:
        call(workspace)
    assert isinstance(refusal.value, JuryroomError)
    assert message in str(refusal.value)


def test_advice_that_names_a_flag_says_how_to_give_it_in_python(workspace):
    with pytest.raises(JuryroomError, match=r'(?s)--column NAME=question.*columns=\{"A": "B"\}'):
        workspace.import_questions([{"riddle": "Why?"}], "s")


def test_no_parameter_of_any_method_goes_unchecked():
    unchecked = []
    for name, method in METHODS.items():
        for parameter in arguments.hints(method):
            try:
                arguments.checked(method, (), {parameter: object()})
                unchecked.append((name, parameter))
            except TypeError as refusal:
                assert f", {parameter} must be " in str(refusal)
    assert unchecked == []
    assert len(METHODS) > 150


def test_what_a_notebook_has_at_hand_is_converted(workspace):
    workspace.import_answers(FRAME, "s")
    assert workspace.tag_questions(FRAME.id, "s", add=np.array(["hard"])).changed == 2
    assert workspace.import_questions(FRAME, "t", columns=pd.Series({"answer": "references"})).added == 2
    assert workspace.undo_import("t", np.float64(1), dry_run=np.True_).done is False
