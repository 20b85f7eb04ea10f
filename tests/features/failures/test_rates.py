import io
import re

import numpy as np
import pytest

from juryroom import JuryroomError

MODE = "invents a refund policy"


def load(workspace, file, answers, set_name="s"):
    """`answers` has each agent's. All of them fail."""
    rows = [
        f"q{n},Question {n}?,{agent},{answer} {n} by {agent},reward,judge,0"
        for agent, own in answers.items()
        for n, answer in enumerate(own)
    ]
    workspace.import_ratings(
        file("\n".join(["question_id,question,agent,answer,rater,rater_kind,value", *rows])), set_name
    )
    workspace.save_failure_mode(MODE, set_name)


@pytest.fixture
def judge(workspace, server):
    server.script = lambda _, prompt: f"Verdict: {'yes' if 'flagged' in prompt else 'no'}"
    return lambda mode=MODE: workspace.judge_failure_mode(mode, "s", judges=["openai/finder"], base_url=server.url)


def flagged(count, of=40):
    return ["flagged"] * count + ["plain"] * (of - count)


def test_down_is_said_only_when_the_paired_test_says_so(workspace, file, judge, server):
    load(workspace, file, {"bot": flagged(20), "bot (v2)": flagged(6), "bot (v3)": flagged(4)})
    assert workspace.forecast_failure_mode(MODE, "s", judges=["openai/finder"], base_url=server.url).calls == 120
    assert judge().state == "done"
    found = workspace.failure_rates("s")
    assert list(found.value) == pytest.approx([0.5, 0.15, 0.1])
    assert list(found.change[1:]) == ["down", "unclear"]
    assert re.fullmatch(rf"{MODE}: 15% \(\d+ to \d+\) by the judge alone, down from 50%", found.sentence[1])
    assert found.text[2].endswith("not clearly different from 15%")
    # Fourteen pairs differ, all one way. Holm's correction is for two tests.
    assert found.p_holm[1] == pytest.approx(2 * 2 * 0.5**14)
    assert workspace.failure_rates("s", against="bot (v3)").change[0] == "up"
    assert workspace.as_guest("Ana").failure_rates("s").equals(found)
    assert "exactly one of: no, yes" in server.requests[0]["messages"][0]["content"]


def test_a_mode_changes_nothing_else_and_ranks_nobody(workspace, file, judge, cli):
    load(workspace, file, {"ant": flagged(8, 10), "bee": flagged(1, 10)})
    commands = ["scores", "disagreements", "overview", "gate", "panel", "comparisons"]
    before = [cli(name, "--set", "s", "--json")[:2] for name in commands]
    judge()
    assert [cli(name, "--set", "s", "--json")[:2] for name in commands] == before
    assert len(workspace.criteria("s")) == 1 and workspace.draw("s", count=1).added == 1
    for refused in (workspace.leaderboard, workspace.comparisons, workspace.rankings):
        with pytest.raises(JuryroomError, match="more is worse"):
            refused("s", criterion=MODE)
    out = io.BytesIO()
    out.name = "report.md"
    workspace.report(out, "s")
    assert f"| {MODE} | ant | 80% (" in out.getvalue().decode()


def test_a_crash_is_no_improvement(workspace, file, judge):
    load(workspace, file, {"bot": flagged(20)})
    rows = [f"q{n},Question {n}?,bot (v2),{answer}" for n, answer in enumerate([""] * 18 + flagged(2, 22))]
    workspace.import_answers(file("\n".join(["question_id,question,agent,answer", *rows])), "s")
    judge()
    new = workspace.failure_rates("s").iloc[1]
    assert (new.missing, new.change) == (18, "unclear")
    assert new.value == pytest.approx(2 / 22) and new.high > 0.5


def test_fail_is_no_answer_to_a_yes_or_no_question(workspace, file, judge, server):
    load(workspace, file, {"bot": flagged(2, 4)})
    server.script = lambda _, prompt: "Verdict: fail" if "flagged" in prompt else "Verdict: no"
    judge()
    assert workspace.failure_rates("s").missing[0] == 2
    with pytest.raises(JuryroomError, match="yes/no"):
        workspace.label("Ann", {workspace.failed_answers("s")["items"][0][0]: "fail"}, "s", criterion=MODE)


def test_a_rate_belongs_to_the_wording_that_was_judged(workspace, file, judge, server):
    load(workspace, file, {"bot": flagged(2, 4)})
    workspace.save_failure_mode(MODE, "s", description="It cites a rule that does not exist.")
    judge()
    workspace.save_failure_mode(MODE, "s", rename="lore")
    assert list(workspace.failure_rates("s")["mode"]) == ["lore"]
    assert (judge("lore").state, len(server.requests)) == ("done", 4)
    workspace.save_failure_mode("rude", "s")
    workspace.merge_failure_modes("rude", "lore", "s")
    assert workspace.failure_rates("s").empty
    workspace.save_failure_mode("lore", "s", description=workspace.failure_modes("s").judged_as[0])
    assert list(workspace.failure_rates("s").value) == [0.5]


def test_a_mode_does_not_take_over_a_criterion_of_its_name(workspace, file, judge):
    load(workspace, file, {"bot": flagged(2, 4)})
    judge(workspace.save_failure_mode("correct", "s"))
    assert (list(workspace.scores("s").value), list(workspace.failure_rates("s").value)) == ([0], [0.5])


def test_tags_are_no_labels_and_their_questions_test_no_judge(workspace, file, judge):
    load(workspace, file, {"bot": flagged(10, 30)})
    workspace.tag_failures(list(workspace.failed_answers("s").id[5:12]), MODE, "s")
    judge()
    rate = workspace.failure_rates("s").iloc[0]
    assert (rate.basis, rate.value) == ("judges", pytest.approx(1 / 3))
    workspace.draw("s", criterion=MODE, count=30, seed=1)
    assert workspace.failed_answers("s").empty
    workspace.label("Ann", dict.fromkeys(workspace.drawn("s", criterion=MODE)["item"], "no"), "s", criterion=MODE)
    assert workspace.gate("s", criterion=MODE).held_back[0] == 7


def test_the_corrected_rate_covers_the_truth_under_a_biased_judge(workspace, file, few_resamples):
    """The judge finds 85% of the true cases and flags 20% of the others, so it reports 32% where 18% is right.

    With true coverage of 95%, fewer than 17 of 20 has a chance of 1.6%. The seeds were fixed beforehand.
    """

    def finder(answer):
        return "yes" if "flagged" in answer else "no"

    covered, naive, values = 0, 0, []
    for seed in range(20):
        random, name = np.random.default_rng(seed), f"s{seed}"
        truth = random.random(200) < 0.18
        said = random.random(200) < np.where(truth, 0.85, 0.2)
        load(workspace, file, {"bot": ["flagged" if one else "plain" for one in said]}, name)
        workspace.judge_failure_mode(MODE, name, judges=[finder])
        alone = workspace.failure_rates(name).iloc[0]
        workspace.draw(name, criterion=MODE, count=60, seed=seed)
        drawn = workspace.drawn(name, criterion=MODE)
        labels = {item: int(truth[int(key[1:])]) for item, key in zip(drawn["item"], drawn.question_id, strict=True)}
        workspace.label("Ann", labels, name, criterion=MODE)
        rate = workspace.failure_rates(name).iloc[0]
        assert (rate.basis, rate.labels) == ("corrected", 60)
        covered, naive = covered + (rate.low <= 0.18 <= rate.high), naive + (alone.low <= 0.18 <= alone.high)
        values.append(rate.value)
    assert covered >= 17 and naive <= 3
    assert np.mean(values) == pytest.approx(0.18, abs=0.03)


def test_a_judge_of_something_else_is_not_taken_for_a_finder(workspace, file):
    def is_right(answer):
        return "plain" in answer

    load(workspace, file, {"bot": flagged(1, 4)})
    workspace.run("s", judges=[is_right])
    with pytest.raises(JuryroomError, match="is never told the failure mode"):
        workspace.judge_failure_mode(MODE, "s", judges=[is_right])
    workspace.judge_failure_mode(MODE, "s", judges=[lambda answer: "flagged" in answer])
    assert list(workspace.failure_rates("s").value) == [0.25]


def test_answers_that_no_judge_has_looked_at_are_counted(workspace, file, judge):
    load(workspace, file, {"bot": flagged(2, 4)})
    judge()
    rows = [f"q{n},Question {n}?,bot (v2),new {n},Is kind,j,pass" for n in range(4)]
    workspace.import_ratings(file("\n".join(["question_id,question,agent,answer,point,rater,value", *rows])), "s")
    workspace.fix_reference(workspace.failed_answers("s", criterion="correct")["items"][0][0], "Another", "s")
    found = workspace.failure_rates("s")
    assert (list(found.n), list(found.to_rate), found.text[1]) == ([3, 0], [1, 4], "not judged yet")
    judge()
    assert list(workspace.failure_rates("s").to_rate) == [0, 0]


def test_an_exported_mode_is_imported_as_a_mode(workspace, file, judge, tmp_path):
    load(workspace, file, {"ant": flagged(3, 4), "bee": flagged(1, 4)})
    workspace.save_failure_mode(MODE, "s", description="It cites a rule, or a law,\nthat = does not exist.")
    judge()
    workspace.export_ratings(out := tmp_path / "out.csv", "s")
    assert workspace.import_ratings(out, "s").added == 0
    workspace.import_ratings(out, "t")
    assert list(workspace.failure_rates("t").sentence) == list(workspace.failure_rates("s").sentence)
    assert workspace.failure_modes("t").description[0] == workspace.failure_modes("s").description[0]
    assert set(workspace.scores("t").criterion) == {"correct"}
    with pytest.raises(JuryroomError, match="more is worse"):
        workspace.leaderboard("t", criterion=MODE)
    workspace.import_ratings(file("question,agent,answer,rater,value\nWhy?,bot,So,j,pass"), "u", criterion=MODE)
    with pytest.raises(JuryroomError, match="means something else"):
        workspace.import_ratings(out, "u")
