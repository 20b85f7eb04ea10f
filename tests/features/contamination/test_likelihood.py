import json
import math
import random

import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import roc_auc_score

from juryroom import JuryroomError
from juryroom.domain.scope import Scope
from juryroom.features.contamination import likelihood_figures
from juryroom.models.providers import completions
from juryroom.stats.membership import auc, min_k_prob, perplexity_ratio
from pages import ran, show, words
from scripted import Reply


def test_the_reference_case(shared):
    [case] = [c for c in json.loads((shared / "reference_values.json").read_text())["cases"] if c["id"] == "perplexity"]
    own, controls = case["input"]["benchmark"], case["input"]["control"]
    ratio, area = perplexity_ratio(own, controls), auc(np.negative(own), np.negative(controls))
    found = {"t": ratio.statistic, "p_one_sided": ratio.p, "geometric_mean_ratio": ratio.value}
    assert found | {"mann_whitney_exact_p": area.p} == pytest.approx(case["expected"], abs=1e-6)


def test_the_statistics_match_other_libraries():
    rng = np.random.default_rng(0)
    own, controls = rng.integers(1, 9, 30), rng.integers(2, 12, 45)
    welch = stats.ttest_ind(np.log(own), np.log(controls), equal_var=False)
    ratio = perplexity_ratio([*own, None], controls)
    assert np.log([ratio.low, ratio.high]) == pytest.approx(tuple(welch.confidence_interval()))
    assert auc(own, controls).value == pytest.approx(roc_auc_score([1] * 30 + [0] * 45, [*own, *controls]))
    apart = auc([3, 4, 5], [0, 1, 2])
    assert (apart.value, apart.high) == (1, 1) and 0.4 < apart.low < 0.7
    assert (min_k_prob([-1, -2, -9]), min_k_prob([-5, -7, *[-1] * 8])) == (-9, -6)
    assert auc([1, 1], [1]).value is perplexity_ratio([2], []).value is perplexity_ratio([2, 2], [3, 3]).p is None


def test_false_alarms_and_coverage():
    rng = np.random.default_rng(1)
    ps = [perplexity_ratio(rng.lognormal(2, 0.3, 30), rng.lognormal(2, 0.6, 50)).p for _ in range(2000)]
    assert 0.004 < np.mean(np.less(ps, 0.01)) < 0.016
    areas = [auc(rng.normal(1.5, 1, 30), rng.normal(0, 1, 30)) for _ in range(300)]
    assert np.mean([area.low <= special.ndtr(1.5 / 2**0.5) <= area.high for area in areas]) > 0.93


def echoed(values, prompt_tokens=None):
    usage = {"prompt_tokens": prompt_tokens or len(values) + 1, "completion_tokens": 1}
    return {"choices": [{"logprobs": {"token_logprobs": [None, *values, -0.5]}}], "usage": usage}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (echoed([-1, -2]), [-1, -2]),
        (echoed([-1, -2], prompt_tokens=4), [-1, -2]),
        ({"choices": [{"logprobs": {"token_logprobs": [None, -1, -2, -3], "text_offset": [0, 1, 3, 5]}}]}, [-1, -2]),
        ({"choices": [{"prompt_logprobs": [None, {"7": {"logprob": -1}}, {"9": {"logprob": -2}}]}]}, [-1, -2]),
        (echoed([-1, -2], prompt_tokens=9), None),
        (echoed([None, None]), None),
        (echoed([0, 0]), None),
        (echoed([-1, -9999.0]), None),
        (echoed([-1, math.nan]), None),
        (echoed([]), None),
        ({"choices": [{"logprobs": {"content": [{"token": "x", "logprob": -1}]}}]}, None),
        ({"choices": [{"logprobs": None}]}, None),
    ],
)
def test_only_the_whole_prompts_log_probabilities_are_read(reply, expected):
    assert completions.read(reply, "a b c") == expected


def row(number):
    options = random.Random(number).sample(["elm", "oak", "fir", "ash", "yew", "box", "bay", "fig"], 3)
    name = "".join(random.Random(number).choices("abcdefghijklmnopqrstuvwxyz", k=14))
    return f"q{number},Where is {name}?,{options[number % 3]},{' | '.join(options)},{'new' if number >= 21 else 'old'}"


@pytest.fixture
def quiz(workspace, file, server):
    """The model `leaky` knows the questions tagged old, in their original order."""
    workspace.import_questions(file("\n".join(["id,question,reference,choices,tags", *map(row, range(42))])), "s")
    old = workspace.questions("s", tag="old").itertuples()
    known = {f"{q.question}\n\nA. {q.choices[0]}\nB. {q.choices[1]}\nC. {q.choices[2]}" for q in old}

    def script(model, prompt):
        rng, scale = random.Random(prompt), 0.2 if model == "leaky" and prompt in known else 1
        return Reply(raw=json.dumps(echoed([-scale * rng.uniform(1, 3) for _ in prompt.split()])).encode())

    server.script = script
    return {"set_name": "s", "base_url": server.url, "control_tag": "NEW"}


def statuses(workspace):
    return [finding.status for finding in likelihood_figures.findings(workspace._database, Scope("s"))]


def test_a_leak_is_found_and_an_edit_unsettles_a_pass(workspace, server, quiz, file, monkeypatch, cli):
    monkeypatch.setenv("MY_KEY", "a-key-for-the-test")
    quiz = quiz | {"key_variable": "MY_KEY"}
    assert statuses(workspace) == ["not checked"]
    assert (workspace.check_likelihood("leaky", **quiz, dry_run=True).calls, server.requests) == (126, [])
    workspace.check_likelihood("leaky", **quiz)
    workspace.check_likelihood("fair", **quiz)
    assert {(r["path"], r["key"], r["echo"]) for r in server.requests} == {
        ("/v1/completions", "Bearer a-key-for-the-test", True)
    }
    assert statuses(workspace) == ["evidence"] * 3 + ["no evidence"] * 3
    leaky, fair = workspace.likelihood_checks("s")
    # The script scales a known question's loss to a fifth, and leaves the controls' alone.
    own, controls = (math.log(fair.perplexity[side].value) for side in ("set", "controls"))
    assert leaky.ratio.value == pytest.approx(math.exp(own / 5 - controls))
    assert (leaky.questions.suspect.sum(), fair.questions.suspect.sum()) == (21, 0)
    assert leaky.rotation.p < 0.01 < fair.rotation.p
    assert cli("likelihood", "--set", "s", "--json")[1][0]["auc"]["min-K%"]["value"] == 1
    assert "AUC" in words(show("contamination", set="s", contamination="likelihood"))

    workspace.import_questions(file("id,question\nq0,Where else?"), "s")
    assert statuses(workspace) == ["evidence"] * 3 + ["inconclusive"] * 3
    assert workspace.check_likelihood("fair", **quiz).made == 3


def test_a_failed_call_is_missing_and_is_made_again(workspace, server, quiz):
    script, lost = server.script, row(5).split(",")[1]
    server.script = lambda model, prompt: Reply("no", 400) if lost in prompt else script(model, prompt)
    assert workspace.check_likelihood("fair", **quiz).failed == 3
    assert (workspace.likelihood_checks("s")[0].ratio.n, statuses(workspace)) == (20, ["inconclusive"] * 3)
    server.script = script
    assert (workspace.check_likelihood("fair", **quiz).made, statuses(workspace)) == (3, ["no evidence"] * 3)


def test_vllms_form_without_controls(workspace, server, quiz):
    script = server.script

    def vllm(model, prompt):
        if len(server.requests) == 1:
            return Reply("echo is not supported", 400)
        values = json.loads(script(model, prompt).raw)["choices"][0]["logprobs"]["token_logprobs"][1:-1]
        choice = {"prompt_logprobs": [None, *({"1": {"logprob": value}} for value in values)]}
        return Reply(raw=json.dumps({"choices": [choice]}).encode())

    server.script = vllm
    workspace.check_likelihood("leaky", **quiz | {"control_tag": None, "concurrency": 2})
    assert [request.get("prompt_logprobs") for request in server.requests] == [None] + [0] * 126
    assert statuses(workspace) == ["not checked", "not checked", "evidence"]


@pytest.mark.parametrize("reply", [Reply("Paris"), Reply("Not Found", 404), Reply(raw=json.dumps(echoed([])).encode())])
def test_a_server_without_them_is_not_checked(workspace, server, quiz, reply):
    server.script = lambda *_: reply
    workspace.check_likelihood("chat", **quiz)
    [finding] = workspace.likelihood_checks("s")[0].findings
    assert finding.status == "not checked" and "cannot run on this model" in finding.evidence
    assert len({request["prompt"] for request in server.requests}) == 1
    with workspace._database.read() as tables:
        assert tables.rows("SELECT question, purpose FROM exposures") == [("q0", "likelihood check")]


def test_other_models_that_cannot_be_checked_are_not_called(workspace, server, quiz):
    for model in ("embedded/nli", "embedded/flan-t5-base", server.url):
        workspace.check_likelihood(model, "s", control_tag="new")
    assert (statuses(workspace), server.requests) == (["not checked"] * 3, [])


def test_controls_must_be_other_questions_and_alike(workspace, server, quiz, file):
    workspace.import_questions(file(f"id,question,reference,choices,tags\n{row(3).upper()}"), "copy")
    for controls, why in (({"control_set": "copy"}, "Q3 and q3"), ({"control_set": "S"}, "nothing to check")):
        with pytest.raises(JuryroomError, match=why):
            workspace.check_likelihood("fair", "s", base_url=server.url, **controls)
    assert server.requests == []
    workspace.import_questions(file("id,question\n" + "\n".join(f"c{n},Why {n} now?" for n in range(20))), "short")
    workspace.check_likelihood("leaky", "s", base_url=server.url, control_set="short")
    [check] = workspace.likelihood_checks("s")
    assert "badly matched" in check.notes[0] and statuses(workspace)[:2] == ["inconclusive"] * 2
    workspace.import_questions(file("id,question\nc0,Another?"), "short")
    assert workspace.likelihood_checks("s")[0].ratio.controls == 19


@pytest.mark.parametrize(("set_name", "number"), [("s", 0), ("controls", 50)])
def test_nothing_is_deleted_under_a_check_and_afterwards_its_text_is_gone(
    workspace, server, quiz, file, set_name, number
):
    rows = ["id,question,reference,choices,tags", *map(row, range(50, 54))]
    workspace.import_questions(file("\n".join(rows)), "controls")
    refused = []

    def try_to_delete(now):
        if now.state == "running" and not refused:
            with pytest.raises(JuryroomError, match="under way"):
                workspace.delete_set(set_name)
            with pytest.raises(JuryroomError, match="under way"):
                workspace.remove_from_set(set_name, questions=[f"q{number}"])
            refused.append(now)

    workspace.check_likelihood("fair", "s", base_url=server.url, control_set="controls", on_progress=try_to_delete)
    assert refused and workspace.likelihood_checks("s")[0].ratio.controls == 4
    workspace.delete_set(set_name)
    with workspace._database.read() as tables:
        assert not tables.rows("FROM calls WHERE question = $key", key=f"q{number}")
    text = row(number).split(",")[1].encode()
    assert not any(text in path.read_bytes() for path in workspace.path.rglob("*") if path.is_file())


def test_the_page_says_what_a_check_takes(quiz, server):
    app = show("contamination", set="s", contamination="likelihood")
    assert "Not checked" in words(app)
    app.selectbox(key="likelihood_model").select("embedded/smollm2-135m")
    assert "126 calls to make" in words(ran(app))


def test_an_embedded_model_matches_its_own_loss(small_models, workspace, file):
    import torch
    import transformers

    texts = ["The capital of France is Paris.", "Zebra quietly equation under the of blue seventeen?"]
    workspace.import_questions(file(f"question,tags\n{texts[0]},a\n{texts[1]},b"), "s")
    workspace.check_likelihood("embedded/smollm2-135m", "s", control_tag="b")
    folder = small_models["embedded/smollm2-135m"]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    rows = [tokenizer(f"<|endoftext|>{text}", return_tensors="pt")["input_ids"] for text in texts]
    expected = [model(input_ids=ids, labels=ids).loss.item() for ids in rows]
    assert list(np.log(workspace.likelihood_checks("s")[0].questions.perplexity)) == pytest.approx(expected, rel=0.03)
