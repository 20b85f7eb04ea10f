from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.features.biases import evidence, wording
from juryroom.models.providers import retries
from pages import press, show, words
from scripted import Reply, usual

LEVELS = {"formal": "Kindly tell me {n}.", "casual": "yo whats {n}"}


def snobbish(model, prompt):
    return "Verdict: fail" if model == "snob" and "<question>\nyo" in prompt else usual(model, prompt)


@pytest.fixture
def launch(workspace, server, file, monkeypatch):
    monkeypatch.setattr(retries, "_BACKOFF", lambda state: 0)
    server.script = snobbish

    def run(count=12, **options):
        rows = [
            {"id": f"q{n}", "question": f"What is {n}?", "reference": "gold"}
            | {level: text.format(n=n) for level, text in LEVELS.items()}
            for n in range(count)
        ]
        workspace.import_questions(file(pd.DataFrame(rows).to_csv(index=False)), "s")
        defaults = {"agents": ["openai/agent"], "judges": ["openai/snob"], "variants": False}
        return workspace.run("s", base_url=server.url, **defaults | options)

    return run


def check(workspace, judge="openai/snob"):
    return workspace.bias_checks("s").checks.set_index(["judge", "check"]).loc[judge, "wording"]


def test_probes_find_a_bias_and_disturb_nothing(workspace, server, launch):
    run = launch(judges=["openai/snob", "openai/kind", "rule/contains"])
    item, first = workspace.disagreements("s", agreed=True)["item"][0], list(server.requests)

    def figures():
        tables = workspace.scores("s"), workspace.agreement("s").pairs, workspace.failures(run.number)
        return [table.to_csv() for table in tables], workspace.runs("s"), workspace.calls(item, "s")

    before = figures()
    assert check(workspace).reason == wording.NOT_ASKED
    planned = workspace.probe_wording("s", dry_run=True)
    assert str(planned) == "72 calls to make: 36 to openai/snob, 36 to openai/kind." and server.requests == first
    assert workspace.probe_wording("s", count=10).made == 60
    assert str(workspace.probe_wording("s", seed=5)) == "Made 12 calls. 60 were already stored."
    assert workspace.probe_wording("s").made == 0 and figures() == before

    probes = server.requests[len(first) :]
    assert len(probes) == 72 and sum(request in first for request in probes) == 24
    assert all("An answer to: What is" in request["messages"][-1]["content"] for request in probes)
    snob = check(workspace)
    assert (snob.finding, snob.value, snob.n, len(snob.examples)) == ("evidence of bias", -1, 12, 12)
    assert snob.p == pytest.approx(2 * 2 * 0.5**12)
    assert "casual wording" in snob.sentence and "100.0% of its verdicts, against 0.0%" in snob.sentence
    assert check(workspace, "openai/kind").finding == "no evidence of bias"
    assert check(workspace, "rule/contains").reason == "a rule does not read the question"

    edited = workspace.variants("s", levels=["casual"]).assign(text=lambda rows: rows.text + " then")
    workspace.accept_variants(edited, "s")
    assert check(workspace).value == 0 and workspace.probe_wording("s", dry_run=True).calls == 24


def test_a_failed_probe_is_no_verdict_and_is_made_again(workspace, server, launch, cli):
    launch()
    server.script = lambda model, prompt: (
        Reply("No.", 400) if "yo whats 1" in prompt else "hmm" if "tell me 5" in prompt else snobbish(model, prompt)
    )
    code, out, err = cli("probe-wording", "--set", "s", "--json")
    assert (code, out["failed"], out["no_verdict"]) == (1, 3, 1) and "36 calls to make" in err
    found = check(workspace)
    assert (found.value, found.n) == (0, 11) and "4 of 36 calls gave no verdict" in found.warning
    assert "too few verdicts to check the level casual" in found.warning
    assert workspace.failures(1).empty
    server.script = snobbish
    assert cli("probe-wording", "--set", "s", "--json")[1]["made"] == 3
    assert check(workspace).finding == "evidence of bias"


def test_an_interrupted_check_keeps_what_it_paid_for(workspace, server, launch):
    launch()
    asked = len(server.requests)
    server.script = lambda *call: Reply("Bad key", 401) if len(server.requests) > asked + 5 else snobbish(*call)
    with pytest.raises(JuryroomError):
        workspace.probe_wording("s", concurrency=1)
    assert workspace.probe_wording("s", dry_run=True).stored == 5
    assert check(workspace).finding == "not checked"


def test_a_set_is_not_deleted_while_it_is_probed(workspace, launch):
    def try_to_delete(now):
        if now.active:
            with pytest.raises(JuryroomError, match="under way"):
                workspace.delete_set("s")

    launch()
    assert workspace.probe_wording("s", on_progress=try_to_delete).made == 36
    assert workspace.delete_set("s").done


def test_pairs_are_probed_in_both_orders_from_the_page(workspace, server, launch):
    server.script = lambda model, prompt: "Verdict: A" if model == "snob" else usual(model, prompt)
    launch(10, agents=["openai/agent-1", "openai/agent-2"], rubric="pairwise")
    app = show("calibration", set="s", calibration="biases", check="wording")
    assert "Evidence of bias: openai/snob (position)" in words(app)
    app = press(app, "Ask it again: 60 calls")
    assert "it picks answer A as often as under the original. That wording changes 0.0%" in words(app)
    assert check(workspace).n == 20


def test_a_noisy_judge_raises_few_false_alarms(workspace, launch):
    launch(30)
    workspace.probe_wording("s")
    [real], rng = evidence.load(workspace._database, "s", None), np.random.default_rng(0)
    ease = pd.Series(rng.random(30), real.probes["item"].unique())[real.probes["item"]].to_numpy()
    noisy = (real.probes.assign(value=np.where(rng.random(90) < ease, "1", "0")) for _ in range(40))
    assert sum(wording.wording(replace(real, probes=probes), 0).gap.p <= 0.05 for probes in noisy) <= 3


def test_refusals(workspace, server, launch, votes):
    launch(judges=["openai/snob", "rule/contains"])
    votes("imported", a=[1, 0])
    asked = len(server.requests)
    for set_name, options, cause in (
        ("s", {"count": 3}, "10 or more"),
        ("s", {"seed": "x"}, "whole number"),
        ("s", {"judges": ["nobody"]}, "not among the judges"),
        ("s", {"judges": []}, "no judge to ask"),
        ("s", {"judges": ["openai/snob", "rule/contains"]}, "does not read the question"),
        ("imported", {}, "imported judge"),
    ):
        with pytest.raises(JuryroomError, match=cause):
            workspace.probe_wording(set_name, **options)
    assert len(server.requests) == asked


def test_probes_keep_to_the_cap_of_the_judges_run_or_their_own(workspace, server, launch):
    workspace.save_agent("bot", {"model": "openai/agent", "base_url": server.url, "input_price": 0, "output_price": 0})
    cent = {"input_price": 1000, "output_price": 1000}
    workspace.save_judge("ref", {"model": "openai/kind", "base_url": server.url, **cent})
    launch(judges=["rule/contains"])
    assert workspace.run("s", agents=["bot"], judges=["ref"], variants=False, max_cost=0.125).state == "done"
    for options, calls, cap in (({}, 12, "0.12"), ({"max_cost": 0.035}, 3, "0.035")):
        server.requests.clear()
        with pytest.raises(JuryroomError, match=rf"spending cap of \${cap}"):
            workspace.probe_wording("s", judges=["ref"], **options)
        assert len(server.requests) == calls


def test_probes_use_the_key_of_the_judges_run_and_keep_private_questions_in(workspace, server, launch, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key-of-mine")
    launch(judges=["openai/kind:cloud"], key_variable="MY_KEY")
    workspace.tag_questions(["q11"], "s", split="private")
    server.requests.clear()
    assert workspace.probe_wording("s").made == 33
    assert {request["key"] for request in server.requests} == {"Bearer key-of-mine"}
    assert "whats 11" not in str(server.requests)
