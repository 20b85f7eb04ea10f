"""Earlier versions by name, saving only what is given, and an agent's history."""

import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.features.scores.history import NO_REPEATS
from scripted import usual

EXACT = {"judges": ["rule/exact"]}


def bot(*wrong):
    return f"def answer(question):\n    return 'lead' if int(question[9:-1]) in {wrong} else 'gold'\n"


@pytest.fixture
def prompted(workspace, server, served, ask):
    """The agent `bot` on six questions. Its model gets wrong those whose numbers its instructions hold."""
    ask(6)

    def script(model, prompt):
        messages = server.requests[-1]["messages"]
        return usual(model, prompt) if model != "agent" else "lead" if prompt[-2] in messages[0]["content"] else "gold"

    def save_and_run(instructions, **options):
        workspace.save_agent("bot", served("agent", instructions=instructions))
        return workspace.run("s", **{"agents": ["bot"], "concurrency": 1, **EXACT, **options})

    server.script = script
    return save_and_run


def test_a_changed_prompt_shows_what_it_fixed_and_broke(workspace, prompted, cli):
    prompted("Miss 0 1 2")
    assert prompted("Miss 2 3").agent_versions == ("bot (v2)",)
    found = workspace.agent_history("bot", "s")
    assert (list(found.versions.agent), list(found.versions.value)) == (["bot", "bot (v2)"], [3 / 6, 4 / 6])
    assert list(found.versions.high) == list(workspace.scores("s").high)
    [step] = found.differences.itertuples()
    assert (step.fixed, step.broken, step.alike, step.value) == (2, 1, True, pytest.approx(1 / 6))
    assert (found.measure, list(found.costs.value)) == ("tokens", [10, 10])

    change = workspace.version_change("bot@v1", "bot@v2", "s")
    assert change.difference == workspace.compare("bot@v2", "bot@v1", "s").difference
    assert (list(change.fixed.question), list(change.broken.question)) == (
        ["Question 0?", "Question 1?"],
        ["Question 3?"],
    )
    assert (*change.broken.before_answer, *change.broken.after_answer, change.noise) == ("gold", "lead", NO_REPEATS)
    assert workspace.version_diff("bot", "bot (v2)", "s") == {"instructions": ("Miss 0 1 2", "Miss 2 3")}

    code, out, err = cli("scores", "--set", "s", "--history", "bot")
    assert (code, "Broken: 1 question" in out, "Miss [-0 1 -]2" in out) == (0, True, True)
    assert cli(*err.split("the noise: juryroom ")[1].splitlines()[0].split())[0] == 0
    change = cli("scores", "--set", "s", "--history", "bot", "--json")[1]["change"]
    assert [own["value"] for own in change["flips"].values()] == [0, 0]
    assert list(workspace.model_history("bot").version) == [2, 1]


def test_a_guest_gets_neither_prompts_nor_private_questions(workspace, prompted):
    prompted("Miss 0 1")
    prompted("Miss none")
    rows = workspace.questions("s")[["id", "question"]][:1]
    workspace.save_questions(rows.assign(split="private"), "s")
    guest = workspace.as_guest()
    assert list(guest.version_change("bot", "bot (v2)", "s").fixed.question) == ["Question 1?"]
    assert "Miss" not in repr(vars(guest.agent_history("bot", "s")))
    with pytest.raises(JuryroomError):
        guest.version_diff("bot", "bot (v2)", "s")


@pytest.mark.parametrize("how", ["questions", "judge", "judge's version"])
def test_versions_that_were_treated_differently_are_not_compared_as_alike(workspace, prompted, how):
    workspace.save_judge("strict", {"kind": "regex", "pattern": "."})
    prompted("Miss 0", **({"limit": 3} if how == "questions" else {"judges": ["strict"]}))
    workspace.save_judge("strict", {"pattern": "gold"})
    prompted("Miss 4", **({"judges": ["strict"]} if how == "judge's version" else {}))
    [step] = workspace.agent_history("bot", "s").differences.itertuples()
    assert not step.alike
    if how == "questions":
        assert (step.unlike, step.n) == ("only 3 of their 6 questions have a rated answer from both", 3)
    else:
        assert (pd.isna(step.value), "was judged by" in step.unlike) == (True, True)
        assert workspace.version_change("bot", "bot@v2", "s").fixed.empty
    assert workspace.forecast_versions(["bot", "bot@v2"], "s").calls == 6
    workspace.run_versions(["bot", "bot@v2"], "s")
    [step] = workspace.agent_history("bot", "s").differences.itertuples()
    assert (step.alike, step.value, step.fixed, step.broken) == (True, 0, 1, 1)
    assert list(workspace.models().version) == [2, 2]


def test_a_reworded_rubric_is_applied_to_the_earlier_version_on_request(workspace, prompted, server, served):
    workspace.save_judge("grader", served("grader"))
    answer = server.script
    server.script = lambda model, prompt: (
        f"Verdict: {2 if 'lead' in prompt else 5}" if model == "grader" else answer(model, prompt)
    )
    for instructions, description in (("Miss 0 1", "Is it sound?"), ("Miss 1", "Is it really sound?")):
        workspace.save_rubric("mine", [{"name": "sound", "scale": "1-5", "description": description}])
        prompted(instructions, judges=["grader"], rubric="mine")
    newest = {"criterion": "sound (v2)"}
    assert "no answer of bot (v1)" in workspace.version_change("bot", "bot@v2", "s", **newest).sentence
    workspace.run_versions(["bot", "bot@v2"], "s", **newest)
    change = workspace.version_change("bot", "bot@v2", "s", **newest)
    assert (change.difference.value, list(change.fixed.difference), len(server.prompts("agent"))) == (0.5, [3], 12)


def test_an_earlier_version_runs_with_its_own_settings(workspace, prompted, server, run):
    prompted("Miss 0", limit=1)
    prompted("Miss 1", limit=1)
    again = workspace.run("s", agents=["bot@v1", "bot"], limit=2, concurrency=1, **EXACT)
    assert (again.agent_versions, list(workspace.scores("s").value)) == (("bot", "bot (v2)"), [0.5, 0.5])
    assert list(workspace.model_history("bot").version) == [2, 1]
    with pytest.raises(JuryroomError, match=r"no version 3 here\. It has: v1, v2"):
        workspace.run("s", agents=["bot (v3)"], **EXACT)

    for temperature in (0.25, 0.5):
        run(agents=["openai/other"], temperature=temperature, limit=1, **EXACT)
    assert workspace.last_run_options("s")["temperature"] == 0.5
    workspace.run("s", agents=["openai/other@v1"], temperature=1, limit=2, **EXACT)
    assert server.requests[-1]["temperature"] == 0.25
    assert workspace.version_diff("openai/other", "openai/other@v2", "s") == {"temperature": ("0.25", "0.5")}


def test_an_earlier_judge_judges_again(workspace, prompted):
    workspace.save_judge("strict", {"kind": "regex", "pattern": "."})
    workspace.save_judge("strict", {"pattern": "gold"})
    prompted("Miss 0 1 2", judges=["strict"])
    assert "will rest on strict (v1)" in workspace.forecast("s", agents=["bot"], judges=["strict@v1"]).notes[-1]
    workspace.run("s", agents=["bot"], judges=["strict@v1"])
    assert [workspace.scores("s", raters=[name]).value.item() for name in ("strict", "strict (v2)")] == [1, 0.5]


def test_changed_code_is_judged_again_but_never_run_under_the_old_name(workspace, ask, file):
    ask(4)
    for wrong in ((0, 1), (3,)):
        workspace.run("s", agents=[f"{file(bot(*wrong), 'bot.py')}:answer"], limit=3, **EXACT)
    assert list(workspace.version_diff("bot.py:answer", "bot.py:answer@v2", "s")) == ["digest of its code"]
    with pytest.raises(JuryroomError, match=r"code has changed.* lacks 1 of this run's 4 answers.* imported/bot.py"):
        workspace.run("s", agents=["bot.py:answer@v1"], **EXACT)
    for name, options in (("bot.py:answer@v1", {"limit": 3}), ("imported/bot.py:answer@v1", {})):
        number = workspace.run("s", agents=[name, "bot.py:answer@v2"], judges=["rule/contains"], **options).number
        assert workspace.scores("s", run=number).set_index("agent").value["bot.py:answer"] == pytest.approx(1 / 3)
    assert list(workspace.agents("s").answers) == [3, 4]


def test_an_endpoint_is_not_asked_under_the_name_of_an_earlier_deployment(workspace, ask, served):
    ask(1)
    for revision in ("monday", "friday"):
        workspace.save_agent("bot", served("agent", revision=revision))
    with pytest.raises(JuryroomError, match="another revision"):
        workspace.run("s", agents=["bot@v1"], **EXACT)


def test_rating_the_rest_adds_no_version_to_a_saved_agent(workspace, prompted):
    prompted("Miss 0")
    prompted("Miss 1", judges=["rule/contains"])
    workspace.rate_the_rest("s")
    assert list(workspace.model_history("bot").version) == [2, 1]
    assert workspace.last_run_options("s")["judges"] == ["rule/contains"]


def test_saving_changes_only_the_settings_given(workspace, served, cli):
    def newest():
        return workspace.models().definition.item()

    workspace.save_agent("bot", served("agent", kind="chain-of-thought", temperature=0.5, instructions="Be brief."))
    before = newest()
    assert cli("agent", "save", "bot", "--instructions", "Be kind.")[0] == 0
    assert newest() == before | {"instructions": "Be kind."}
    assert cli("agent", "save", "bot", "--unset", "temperature,instructions")[0] == 0
    assert newest() == {"kind": "chain-of-thought", **served("agent")}
    assert workspace.save_agent("bot", {}) == 3
    for given, message in (({"temperture": None}, "no setting"), ({"model": "embedded/smollm2-135m"}, "--unset")):
        with pytest.raises(JuryroomError, match=message):
            workspace.save_agent("bot", given)
    workspace.save_agent("bot", {"input_price": 1, "output_price": 2})
    with pytest.raises(JuryroomError, match="prices are those of the last model"):
        workspace.save_agent("bot", {"model": "openai/dearer"})
    workspace.save_agent("bot", {"model": "openai/x"}, whole=True)
    assert newest() == {"kind": "direct", "model": "openai/x"}


def test_nothing_that_is_kept_or_taken_up_again_counts_as_consent(workspace, prompted):
    prompted("Miss 0")
    workspace.consent(False)
    assert workspace.last_run_options("s") == {}
    for act in (lambda: workspace.save_agent("bot", {"max_tokens": 9}), lambda: workspace.run("s", agents=["bot@v1"])):
        with pytest.raises(JuryroomError, match="not agreed"):
            act()


def test_imported_agents_are_joined_as_versions_and_their_repeats_show_the_noise(workspace, file, cli):
    scores = {"old": ["00", "01", "11", "11"], "new": ["11", "11", "00", "11"], "other": ["11"] * 4}
    lines = [
        f"q{n},Question {n}?,{agent},{repeat + 1},{agent} {n} {repeat},c,j,judge,{'pass' if mark == '1' else 'fail'}"
        for agent, own in scores.items()
        for n, marks in enumerate(own)
        for repeat, mark in enumerate(marks)
    ]
    head = "question_id,question,agent,repeat,answer,criterion,rater,rater_kind,value"
    workspace.import_ratings(file("\n".join([head, *lines])), "s")
    assert cli("agents", "--set", "s", "--as-versions", "old,new", "--json")[1] == {
        "old": ["old", "new"],
        "other": ["other"],
    }
    assert list(workspace.agent_history("new", "s").versions.value) == [5 / 8, 6 / 8]
    change = workspace.version_change("old", "new", "s")
    assert (list(change.fixed.flips), list(change.broken.flips)) == ([False, True], [False])
    assert {name: (own.value, own.n) for name, own in change.flips.items()} == {"old": (0.25, 4), "new": (0, 4)}
    assert "1 of the 2 fixed and 0 of the 1 broken" in change.noise
    workspace.set_agent_versions(["new"], "s")
    assert len(workspace.agent_versions("s")) == 3


def test_a_checklist_answer_leads_to_all_its_points(workspace, file):
    verdicts = {"bot": ("pass", "fail", "pass"), "bot (v2)": ("pass", "pass", "pass")}
    lines = [
        f"q,Why?,{agent},By {agent},{point},1,c,j,judge,{value}"
        for agent, own in verdicts.items()
        for point, value in zip(("Kind", "True", "Short"), own, strict=True)
    ]
    head = "question_id,question,agent,answer,point,weight,criterion,rater,rater_kind,value"
    workspace.import_ratings(file("\n".join([head, *lines])), "s")
    for found in (
        workspace.version_change("bot", "bot (v2)", "s").fixed,
        workspace.compare("bot", "bot (v2)", "s").differing,
    ):
        cases = workspace.cases(found["items"][0], "s")
        assert (found.points[0], len(set(found["items"][0]))) == (["True"], 6)
        assert [case.point.text for case in cases[:2]] == ["True", "True"]


def test_a_versions_failed_calls_are_no_score_while_its_answers_wait_for_the_new_judge(workspace, ask, file):
    ask(3)
    for pattern, body in ((".", "1 / int(question[-2])"), ("gold", "'gold'")):
        workspace.save_judge("strict", {"kind": "regex", "pattern": pattern})
        path = file(f"def answer(question):\n    return str({body})\n", "bot.py")
        workspace.run("s", agents=[f"{path}:answer"], judges=["strict"])
    old, new = workspace.agent_history("bot.py:answer", "s").versions.itertuples()
    assert (pd.isna(old.value), old.agent_failures, old.to_rate, new.value) == (True, 1, 2, 1)
    workspace.run_versions(["bot.py:answer@v1", "bot.py:answer@v2"], "s")
    assert [run.judge_versions for run in workspace.as_guest().runs("s")][::2] == [("strict (v2)",), ("strict",)]
    assert len(workspace.version_change("bot.py:answer@v1", "bot.py:answer@v2", "s").fixed) == 3
