"""Which items a label may stand for. Each of these once gave a wrong figure or a dead end."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("few_resamples")


def truth(i):
    return i % 2


def usually(i):
    """Wrong on a quarter, for a kappa of 0.5."""
    return truth(i) ^ (i % 8 < 2)


@pytest.fixture
def rate(workspace, file):
    def load(rater, verdict, numbers, agent="bot", **how):
        rows = [
            {"question_id": i, "question": f"Q{i}", "reference": "gold", "agent": agent, "answer": "A"}
            | {"rater": rater, "rater_kind": "human" if rater == "Cy" else "judge", "value": verdict(i)}
            for i in numbers
        ]
        workspace.import_ratings(file(pd.DataFrame(rows, dtype=object).to_csv(index=False)), "s", **how)

    return load


def label(workspace, count, verdict=truth):
    workspace.draw("s", count=count, seed=1)
    waiting = workspace.drawn("s").query("waiting")
    workspace.label("Ann", {row.item: verdict(int(row.question_id)) for row in waiting.itertuples()}, "s")
    return workspace.gate("s").iloc[0]


def corrected(workspace):
    return workspace.corrected_scores("s").query("way == 'corrected'").set_index("agent")


def test_fixing_the_references_behind_a_judges_errors_does_not_clear_it(workspace, rate):
    rate("judge", lambda i: truth(i) or int(i % 4 == 0), range(1000))
    before, score = label(workspace, 100), corrected(workspace).value.item()
    errors = workspace.judge_errors("judge", "s")
    fix_references(workspace)
    after = workspace.gate("s").iloc[0]
    assert (after.status != "trusted", after.stale) == (True, len(errors))
    assert after.value == pytest.approx(before.value, abs=0.05) and len(errors) > 15
    assert corrected(workspace).value.item() == pytest.approx(score + 0.01, abs=0.02)


def test_archiving_a_whole_topic_takes_its_labels_along(workspace, rate):
    rate("judge", lambda i: truth(i) if i < 500 else 1, range(1000))
    assert label(workspace, 200).value < 0.6
    workspace.save_questions(workspace.questions("s")[:0], "s", archive=[str(i) for i in range(500, 1000)])
    assert workspace.gate("s").value[0] > 0.85


def test_agents_sampled_at_different_rates_are_weighed_apart(workspace, rate):
    rate("judge", truth, range(400), "a")
    rate("judge", lambda i: 1, range(400), "b")
    rate("Cy", truth, range(400), "a", selection="complete")
    rate("Cy", truth, range(0, 400, 7), "b", selection="random")
    assert list(corrected(workspace).value) == pytest.approx([0.5, 0.5], abs=0.02)
    assert workspace.gate("s").value[0] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("selection", [None, "complete"])
def test_labels_say_nothing_of_questions_that_came_later(workspace, rate, selection):
    rate("judge", truth, range(100))
    rate("Cy", truth, range(100), selection=selection)
    rate("judge", lambda i: 1, range(100, 500))
    gate = workspace.gate("s").iloc[0]
    assert (gate.status, gate.n, gate.uncovered) == ("trusted", 100, 400)
    assert "no label stands for 400 answers" in corrected(workspace).reason.item()
    later = label(workspace, 50)
    assert later.status == "undecided" and later.drift and "point the other way" in later.why
    assert corrected(workspace).value.item() == pytest.approx(0.5, abs=0.12)


def test_a_random_sample_may_come_before_the_items_that_it_was_drawn_from(workspace, rate):
    rate("Cy", truth, range(0, 600, 5), selection="random")
    rate("judge", usually, range(600))
    assert workspace.gate("s").uncovered[0] == 0 and corrected(workspace).labels.item() == 120


def test_empty_cells_make_no_sample_complete(workspace, rate):
    rate("judge", usually, range(400))
    rate("Cy", lambda i: truth(i) if i % 8 < 3 else None, range(400))
    assert workspace.gate("s").n[0] == 0
    assert workspace.draw("s").waiting == len(workspace.to_label("Ann", "s")) == 50


def test_labels_imported_after_a_draw_count(workspace, rate):
    rate("judge", truth, range(300))
    assert label(workspace, 50).status == "trusted"
    rate("Cy", truth, range(0, 300, 3), selection="random")
    assert workspace.gate("s").n[0] > 120
    rate("judge", lambda i: 1, range(300), "new")
    rate("Cy", truth, range(300), "new")
    gate = workspace.gate("s").iloc[0]
    assert (gate.value, gate.status, gate.drift) == (pytest.approx(0.5), "not trusted", True)
    assert label(workspace, 10).value == pytest.approx(0.5)


def test_a_draw_keeps_the_verdict_of_an_imported_sample_that_missed_a_rare_kind(workspace, rate):
    rate("judge", truth, range(300))
    rate("other", lambda i: truth(i) ^ (i == 1), range(300))
    rate("Cy", truth, range(0, 300, 3), selection="random")
    workspace.draw("s")
    assert workspace.gate("s").status[0] == "trusted"


def test_old_labels_cannot_be_changed_into_agreement(workspace, rate):
    rate("judge", usually, range(400))
    before, errors = label(workspace, 100), workspace.judge_errors("judge", "s")
    workspace.label("Ann", dict(zip(errors["item"], errors.judge, strict=True)), "s")
    assert set(errors.judge) == {"pass", "fail"}
    assert workspace.gate("s").value[0] < before.value + 0.07


def test_one_skip_or_one_retracted_ruling_blocks_nothing(workspace, rate):
    rate("judge", truth, range(300))
    rate("other", lambda i: truth(i) ^ (i == 1), range(300))
    ruled = workspace.disagreements("s", agreed=True)["item"].iloc[-1]
    workspace.rule(ruled, 1, "s")
    assert label(workspace, 50, lambda i: None if i == 1 else truth(i))[["status", "skipped"]].tolist() == [
        "trusted",
        1,
    ]
    workspace.retract(ruled, "s")
    assert workspace.gate("s").status[0] == "trusted" and corrected(workspace).value.notna().all()


def test_a_judge_that_rated_few_items_is_told_to_rate_the_rest(workspace, rate):
    rate("other", truth, range(600))
    rate("judge", usually, range(60))
    label(workspace, 100)
    assert "only 60 of the 600 items" in workspace.gate("s").why[1]


def test_close_scores_on_a_long_scale_keep_their_agreement(workspace, rate):
    rate("judge", lambda i: 84 + i % 11, range(110), scale="0-100")
    rate("Cy", lambda i: min(94, 84 + i % 11 + (i % 3 == 0)), range(110))
    assert workspace.gate("s").value[0] == pytest.approx(0.98, abs=0.01)


def test_complete_labels_made_with_the_verdicts_in_view_test_no_judge(workspace, rate):
    rate("judge", truth, range(60))
    items = workspace.disagreements("s", agreed=True)["item"]
    workspace.label("Ann", dict(zip(items, np.arange(60) % 2, strict=True)), "s", seen=True)
    assert workspace.gate("s").status[0] == "undecided" and workspace.scores("s").basis.item() == "people"


def fix_references(workspace):
    questions = workspace.questions("s")
    edited = questions[questions.id.isin(workspace.judge_errors("judge", "s").question_id)]
    workspace.save_questions(edited.assign(references=[["silver"]] * len(edited)), "s")


@pytest.fixture
def sampled(workspace, rate):
    """An imported random sample, on which the judge's kappa is 0.5."""
    rate("judge", usually, range(600))
    rate("Cy", truth, range(0, 600, 5), selection="random")
    return [int(key) for key in workspace.judge_errors("judge", "s").question_id]


def test_a_draw_after_fixing_references_keeps_the_errors(workspace, sampled):
    fix_references(workspace)
    workspace.draw("s")
    assert workspace.gate("s").value[0] == pytest.approx(0.55, abs=0.05)
    assert not workspace.drawn("s").query("purpose != 'imported'").stale.any()


def test_other_agents_answers_going_stale_alongside_do_not_hide_errors(workspace, rate):
    for agent in range(6):
        rate("judge", lambda i, agent=agent: truth(i) ^ ((i // 2 + agent) % 5 == 0), range(400), f"bot{agent}")
    before = label(workspace, 150).value
    fix_references(workspace)
    assert workspace.gate("s").value[0] == pytest.approx(before, abs=0.03)


def test_a_sample_outlasts_a_picked_file_and_relabelling_unless_all_of_it_was_picked(workspace, rate, sampled):
    errors = workspace.judge_errors("judge", "s")
    rate("Cy", truth, sampled, selection="picked")
    workspace.label("Cy", dict(zip(errors["item"], errors.judge, strict=True)), "s", seen=True)
    assert workspace.gate("s")[["n", "value"]].iloc[0].tolist() == [120, pytest.approx(0.5)]
    rate("Cy", truth, range(0, 600, 5), selection="picked")
    assert workspace.gate("s").n[0] == 0


def test_importing_labels_again_does_not_stretch_them_over_later_questions(workspace, rate):
    rate("judge", truth, range(100))
    rate("Cy", truth, range(100))
    rate("judge", lambda i: 1, range(100, 500))
    rate("Cy", truth, range(100), selection="complete")
    assert workspace.gate("s").uncovered[0] == 400


def test_labels_on_earlier_picks_do_not_move_an_imported_samples_look(workspace, rate):
    rate("judge", usually, range(600))
    workspace.draw("s", seed=1)
    rate("Cy", truth, range(0, 600, 5), selection="random")
    look = workspace.gate("s").look[0]
    workspace.label("Ann", dict.fromkeys(workspace.drawn("s").query("waiting")["item"][:3], 1), "s")
    assert workspace.gate("s").look[0] == look > 100
