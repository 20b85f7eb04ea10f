"""Functions, lambdas and DSPy modules as agents and judges."""

import functools
import subprocess
import sys
import time

import dspy
import numpy as np
import pytest

from juryroom import JuryroomError
from juryroom.domain.scales import PASS_FAIL, range_scale
from juryroom.models.agents import behaviour, callables
from juryroom.models.judges import functions


def cell(source):
    """The function `f` of a notebook's cell."""
    namespace = {"__name__": "__main__"}
    exec(compile(source, f"<cell {time.monotonic()}>", "exec"), namespace)
    return namespace["f"]


def verdicts(workspace):
    with workspace._database.read() as tables:
        return tables.rows(
            "SELECT name, status, value, justification FROM ratings JOIN raters ON id = rater_id ORDER BY ALL"
        )


CHANGES = [
    ("def f(q): return {}", "1", "2"),
    ("def f(q, k={}): return k", "1", "True"),
    ("def f(q, *, k={}): return k", "'a'", "'b'"),
    ("f = (lambda k: lambda q: k)({})", "1", "2"),
    ("K = {{'a': [{}]}}\ndef f(q): return [K[x] for x in q]", "1", "2"),
    ("def g(): return {}\ndef h(): return g() or h()\ndef f(q): return h()", "1", "2"),
    ("class C:\n  def __call__(s, q): return s.m()\n  def m(s): return {}\nf = C()", "1", "2"),
    ("class C:\n  __slots__ = 'k',\n  def m(s, q): return s.k\nc = C(); c.k = {}; f = c.m", "1", "2"),
    ("import functools\n@functools.cache\ndef f(q): return {}", "1", "2"),
    ("import functools\nf = functools.partial(lambda q, k: k, k={})", "1", "2"),
    ("import re\nR = re.compile('{}')\nf = lambda q: R.match(q)", "a", "b"),
    ("import numpy as np\nA = np.zeros(5000); A[2500] = {}\nf = lambda q: A.sum()", "1", "2"),
    ("import pandas as pd\nD = pd.DataFrame({{'a': [{}]}})\nf = lambda q: D.a[0]", "1", "2"),
    ("import datetime\nD = datetime.date(2020, 1, {})\nf = lambda q: D", "1", "2"),
    ("S = {{'a', (1, {})}}\nf = lambda q: q in S", "1", "2"),
    ("f = {{'a': {}}}.get", "1", "2"),
    ("import enum\nclass E(enum.Enum): A = {}\nf = lambda q: E.A.value", "1", "2"),
    ("import dataclasses\n@dataclasses.dataclass\nclass C: k: int = {}\nf = lambda q: C().k", "1", "2"),
    ("import dspy\nf = dspy.ChainOfThought(dspy.Signature('question -> answer', '{}'))", "a", "b"),
    ("import dspy\nf = dspy.Predict('question -> answer'); f.demos = [dspy.Example(answer={})]", "1", "2"),
    ("import dspy\nf = dspy.Predict('question -> answer'); f.lm = dspy.LM('openai/{}')", "a", "b"),
    ("import dspy\nclass S(dspy.Signature):\n  a: str = dspy.OutputField(desc='{}')\nf = dspy.Predict(S)", "a", "b"),
]


@pytest.mark.parametrize(("source", "one", "other"), CHANGES)
def test_the_version_changes_with_the_behaviour_and_not_with_the_cell(source, one, other):
    first, again, changed = (
        behaviour.of(cell(text)).digest
        for text in (source.format(one), "\n\n" + source.format(one), source.format(other))
    )
    assert first == again != changed


def test_the_version_is_the_same_in_another_process():
    source = (
        "import threading, dspy\nfrom juryroom.models.agents import behaviour\n"
        "S, L, P = {'a', 'b', 'c', 'd'}, threading.Lock(), dspy.ChainOfThought('question -> answer')\n"
        "print(behaviour.of(lambda q: q in S or q in {'x', 'y', 'z'} or L or P).digest)"
    )
    assert len({subprocess.check_output([sys.executable, "-c", source]) for _ in range(2)}) == 1


def test_an_unchanged_callable_is_paid_for_once_and_a_changed_one_again(workspace, ask):
    ask(3)
    asked, cache, says = [], {}, {"text": "gold"}

    def bot(question):
        asked.append(question)
        return cache.setdefault(question, "") + says["text"]

    def grade(answer, reference):
        return answer == reference, f"It says {answer}."

    for _ in range(2):
        assert workspace.run("s", agents=[bot], judges=[grade]).state == "done"
    assert len(asked) == 3
    says["text"] = "lead"
    workspace.run("s", agents=[bot], judges=[grade])
    assert len(asked) == 6
    assert (
        verdicts(workspace)
        == [("grade", "rated", "0", "It says lead.")] * 3 + [("grade", "rated", "1", "It says gold.")] * 3
    )


def test_lambdas_and_namesakes_stay_apart(workspace, ask):
    ask(1)

    def saying(text):
        def bot(question):
            return text

        return bot

    agents = [lambda q: "gold", lambda q: "tin", saying("x"), saying("y")]
    run = workspace.run("s", agents=agents, judges=[lambda answer: True, lambda answer: False])
    assert (len(set(run.agents)), len(set(run.judges)), len(verdicts(workspace))) == (4, 2, 8)
    assert workspace.forecast("s", agents=agents[-1:], judges=[lambda answer: True]).calls == 0


def test_dspy_modules_use_the_model_that_the_user_configured(workspace, ask, server):
    ask(1)
    server.script = lambda model, prompt: f"[[ ## answer ## ]]\n{model}\n[[ ## verdict ## ]]\nTrue"
    bot, grade = dspy.Predict("query -> answer"), dspy.Predict("answer, reference -> verdict: bool")
    for model in ("a", "a", "b"):
        lm = dspy.LM(f"hosted_vllm/{model}", api_base=server.url, api_key="k", cache=False)
        with dspy.context(lm=lm, adapter=dspy.ChatAdapter()):
            run = workspace.run("s", agents=[bot], judges=[grade])
        assert run.state == "done", run.message
    assert [request["model"] for request in server.requests] == ["a", "a", "b", "b"]
    assert {row[1:3] for row in verdicts(workspace)} == {("rated", "1")}


def test_a_secret_in_a_closure_is_never_stored(workspace, ask):
    ask(1)

    def grade(answer, api_key):
        raise ValueError(f"Refused: {api_key}")

    secret = "k9-" + "f3" * 10
    run = workspace.run("s", agents=[lambda q: "gold"], judges=[functools.partial(grade, api_key=secret)])
    assert "Refused: [key]" in run.message
    assert not any(secret.encode() in file.read_bytes() for file in workspace.path.rglob("*") if file.is_file())


def test_what_needs_another_process_is_refused_before_anything_is_stored(workspace, ask, tmp_path, monkeypatch):
    ask(1)
    chosen = {"agents": [lambda q: "gold"], "judges": ["rule/exact"]}
    for options, cause in (({"wait": False}, "background"), ({"scheduler": "tcp://127.0.0.1:1"}, "cluster")):
        with pytest.raises(JuryroomError, match=cause):
            workspace.run("s", **chosen, **options)
    with pytest.raises(JuryroomError, match="study"):
        workspace.save_study(tmp_path / "a.toml", "s", **chosen)
    with pytest.raises(JuryroomError, match="parameter q, a,"):
        workspace.run("s", agents=chosen["agents"], judges=[lambda q, a: True])
    assert not workspace.runs("s")
    number = workspace.run("s", **chosen).number
    monkeypatch.setattr(callables, "_held", {})
    with pytest.raises(JuryroomError, match="Pass it to run"):
        workspace.resume_run(number)


def test_a_bad_return_an_exception_and_a_hang_are_missing_verdicts(workspace, ask):
    ask(["fine", "half", "raise", "hang"])

    def grade(question):
        while question == "hang":
            time.sleep(0.01)
        return {"fine": "pass", "half": 0.5}[question]

    workspace.run("s", agents=[lambda q: "gold"], judges=[grade], timeout=0.5)
    raised, hung, fine, half = verdicts(workspace)
    assert (raised[1], hung[1], fine[1:3], half[1:3]) == ("failed", "failed", ("rated", "1"), ("unreadable", None))
    assert "KeyError" in raised[3]
    assert "judge did not return" in hung[3]
    assert "returned 0.5" in half[3]


@pytest.mark.parametrize(
    ("returned", "scale", "value"),
    [
        (np.False_, PASS_FAIL, "0"),
        ({"score": 4.0, "reason": "Good."}, range_scale(1.0, 5.0), "4"),
        (True, range_scale(1.0, 5.0), None),
        (4.5, range_scale(1.0, 5.0), None),
        (2, PASS_FAIL, None),
        (float("nan"), PASS_FAIL, None),
        (None, PASS_FAIL, None),
        ((1, 0), PASS_FAIL, None),
        ({"score": 1, "label": "fail"}, PASS_FAIL, None),
    ],
)
def test_a_verdict_is_never_coerced(returned, scale, value):
    assert functions.outcome(returned, scale).value == value


def test_a_function_in_a_file_judges_pairs_in_both_orders_and_needs_consent(workspace, ask, file, cli):
    ask(1)
    grader = file("def grade(answer_a, answer_b):\n    return 'A' if answer_a == 'gold' else 'B'\n", "grader.py")
    bots = file("def a(q): return 'tin'\ndef b(q): return 'gold'\n", "bots.py")
    launch = ["run", "--set", "s", "--agent", f"{bots}:a", "--agent", f"{bots}:b", "--judge", f"{grader}:grade"]
    assert "rates one answer" in cli(*launch)[2]
    assert cli(*launch, "--rubric", "pairwise")[0] == 0
    assert verdicts(workspace) == [("grader.py:grade", "rated", "B", "")] * 2
    workspace.save_judge("own", {"function": f"{grader}:grade"})
    workspace.consent(False)
    with pytest.raises(JuryroomError, match=r"Run the Python code .*grader"):
        workspace.try_judge("own", "s", rubric="pairwise")
