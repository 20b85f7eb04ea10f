import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, kendalltau
from statsmodels.stats.multitest import multipletests

from juryroom import JuryroomError


def passes(count, of=40):
    return [1] * count + [0] * (of - count)


def test_the_leaderboard_tests_neighbours_under_holm(workspace, rated):
    rated({"low": passes(10), "top": passes(38), "twin": passes(16), "mid": passes(16), "near": passes(31)})
    board = workspace.leaderboard("s")
    places = board.agents[["agent", "rank", "best_rank", "worst_rank"]].to_numpy().tolist()
    assert places == [["top", 1, 1, 2], ["near", 2, 1, 2], ["mid", 3, 3, 5], ["twin", 3, 3, 5], ["low", 5, 3, 5]]
    plain = [2 * 0.5**7, 2 * 0.5**15, 1, 2 * 0.5**6]
    assert list(board.neighbours.p_holm) == pytest.approx(multipletests(plain, method="holm")[1])
    assert list(board.neighbours.apart) == [True, True, False, False]
    assert "2 of 4 pairs of neighbours can be told apart: top from near, near from mid." in board.sentence


def test_scores_keeps_its_json_and_gains_ranks(cli, rated):
    rated({"low": [*passes(5, 30), ""], "top": passes(30, 30)})
    low, top = cli("scores", "--set", "s", "--json")[1]
    assert (low["agent"], low["score"]["value"], low["unscored"]) == ("low", pytest.approx(1 / 6), 1)
    assert (low["rank"], low["next"], top["rank"], top["worst_rank"]) == (2, None, 1, 1)
    assert (top["next"]["agent"], top["next"]["apart"]) == ("low", True)
    assert cli("scores", "--set", "s")[1].splitlines()[2].split()[:5] == ["1", "1", "to", "1", "top"]


def test_an_agent_that_skipped_the_hard_questions_is_not_called_better(workspace, rated):
    rated({"picky": [*passes(8, 10), *[None] * 30], "whole": passes(20)})
    board = workspace.leaderboard("s")
    assert list(board.agents.agent) == ["picky", "whole"]
    assert (board.neighbours.value[0], board.neighbours.apart[0]) == (pytest.approx(-0.2), False)
    assert "whole is ahead of picky" in board.notes[0]
    found = workspace.compare("picky", "whole", "s")
    assert (found.a_score.value, found.b_score.value) == (0.8, 1)
    assert "30 questions with no wording" in found.notes[-1]


def test_compare_gives_the_exact_test_and_the_answers(cli, rated):
    rated({"a": [1] * 12 + [0] * 3 + [1] * 5 + [None], "b": [0] * 12 + [1] * 3 + [1] * 5 + [1]})
    found = cli("compare", "A", "b", "--set", "s", "--json")[1]
    assert (found["difference"]["value"], found["difference"]["n"]) == (pytest.approx(9 / 20), 20)
    assert (found["p"], found["test"]) == (pytest.approx(binomtest(3, 15).pvalue), "exact McNemar")
    assert [row["question_id"] for row in found["differing"]] == [f"q{i}" for i in range(15)]
    last = found["differing"][-1]
    assert (last["a_answer"], last["b_answer"]) == ("a on original q14 #1", "b on original q14 #1")
    assert "1 question with no wording" in found["notes"][0]
    assert cli("compare", "b", "a", "--set", "s")[1].count("a scores higher than b") == 1


def test_repeats_and_variants_add_no_questions(workspace, rated):
    rated(
        {
            (agent, level): [[score] * 5] * 4
            for agent, score in {"a": 1, "b": 0}.items()
            for level in ("original", "casual")
        }
    )
    found = workspace.compare("a", "b", "s")
    assert (found.difference.questions, found.difference.p) == (4, 2 / 2**4)
    assert "no difference could pass" in workspace.comparisons("s").warning[0]


def test_only_the_same_wording_pairs_up(workspace, rated):
    rated({"a": passes(20, 20), ("a", "casual"): passes(0, 20), "b": passes(20, 20)})
    found = workspace.compare("a", "b", "s")
    assert (found.difference.value, found.difference.p, len(found.differing)) == (0, 1, 0)


def test_labels_on_one_agents_answers_make_no_order(workspace, rated):
    judged = {"a": passes(10, 20), "b": passes(10, 20)}
    rated(judged | {("a", "original", "human"): passes(18, 18), ("b", "original", "human"): [1]})
    found = workspace.compare("a", "b", "s")
    assert (found.difference.p, found.difference.low < 0) == (1, True) and "people chose to settle" in found.sentence
    assert workspace.compare("a", "b", "s", raters=["judge"]).notes == ()


def test_comparisons_are_one_family(cli, rated):
    rated({"a": passes(30), "b": passes(24), "c": passes(20)})
    every = cli("comparisons", "--set", "s", "--json")[1]
    assert [(row["a"], row["b"], row["apart"]) for row in every] == [
        ("a", "b", False),
        ("a", "c", True),
        ("b", "c", False),
    ]
    assert [row["p_holm"] for row in every] == pytest.approx([2 / 32, 3 / 512, 1 / 8])
    against = cli("comparisons", "--set", "s", "--against", "b", "--json")[1]
    assert [(row["b"], row["difference"]["value"]) for row in against] == [("a", pytest.approx(-0.15)), ("c", 0.1)]


@pytest.mark.parametrize(
    ("metric", "function"),
    [
        ("median", np.median),
        ("p15", lambda scores: np.percentile(scores, 15)),
        ("sd", lambda scores: np.std(scores, ddof=1)),
        ("at-least-60", lambda scores: np.mean(scores >= 60)),
        (np.ptp, np.ptp),
    ],
)
def test_any_metric_gets_an_interval(workspace, rated, metric, function):
    a, b = np.random.default_rng(0).integers(0, 101, (2, 24, 2))
    rated({"a": a.tolist(), "b": b.tolist()}, scale="0-100")
    first = workspace.scores("s", metric=metric).iloc[0]
    assert (first.value, first.questions) == (pytest.approx(function(a.ravel())), 24)
    assert first.lowest <= first.low < first.value <= first.high <= first.highest
    gap = workspace.compare("a", "b", "s", metric=metric).difference
    assert gap.value == pytest.approx(function(a.ravel()) - function(b.ravel()))


def test_raters_and_tags_as_spokes(cli, workspace, rated):
    rated({("a", "original", "kind"): [1, 1, 1, 1], ("a", "original", "strict"): [1, 0, "", None], "b": [0] * 4})
    strict = [
        row
        for row in cli("scores", "--set", "s", "--of", "raters", "--by", "tag", "--json")[1]
        if row["rater"] == "strict"
    ]
    assert [(r["group"], r["score"]["value"], r["unscored"]) for r in strict] == [
        ("all", 0.5, 1),
        ("even", 1, 1),
        ("odd", 0, 0),
    ]
    assert "2 of the 8 items" in strict[0]["warning"]
    assert list(workspace.scores("s", by="tag", tags=["ODD"]).group) == ["odd", "odd"]


def test_pairwise_verdicts_rank_by_strength_not_by_share_of_wins(cli, workspace, played):
    played({("top", "second"): "AAB" * 10, ("third", "second"): "BBA" * 10, ("third", "last"): "AAAAAAAAAB" * 3})
    board = workspace.leaderboard("s")
    assert list(board.agents.agent) == ["top", "second", "third", "last"]
    assert board.agents.value[2] > board.agents.value[1]
    assert list(board.neighbours.value) == pytest.approx(np.log([2, 2, 9]), abs=1e-5)
    assert list(board.neighbours.apart) == [False, False, True]
    assert cli("scores", "--set", "s", "--json")[1][0]["strength"]["value"] == board.strengths.value[0]

    found = workspace.compare("second", "third", "s")
    assert (found.a_score.value, found.difference.value) == pytest.approx((2 / 3, 1 / 3))
    assert list(found.differing.iloc[0][["a_answer", "b_answer"]]) == ["second says 0", "third says 0"]
    assert workspace.compare("top", "last", "s").difference.reason == "no pair of the two has a score"
    assert list(workspace.scores("s", agents=["top", "second"]).value) == pytest.approx([2 / 3, 1 / 3])


def test_agents_that_no_game_links_are_not_ranked_together(workspace, played):
    played({("a", "b"): "AAtB", ("c", "d"): "BBBA"})
    board = workspace.leaderboard("s")
    assert board.agents[["agent", "pool", "rank"]].to_numpy().tolist() == [
        ["a", 1, 1],
        ["b", 1, 2],
        ["d", 2, 1],
        ["c", 2, 2],
    ]
    assert list(board.neighbours.a) == ["a", "d"]


def test_a_judge_that_reverses_two_agents_is_found(cli, rated):
    counts = {"human 1": [38, 20, 19, 5], "fair": [37, 19, 20, 4], "odd": [10, 30, 28, 2]}
    rated(
        {
            (agent, "original", rater): passes(n)
            for rater, own in counts.items()
            for agent, n in zip("abcd", own, strict=True)
        }
    )
    found = cli("rankings", "--set", "s", "--json")[1]
    assert [(m["rater"], m["correlation"]["value"]) for m in found["matches"]] == [
        (rater, pytest.approx(kendalltau(counts[rater], counts["human 1"]).statistic)) for rater in ("fair", "odd")
    ]
    assert [row["rank"] for row in found["ranks"] if row["rater"] == "odd"] == [3, 1, 2, 4]
    assert {(r["a"], r["b"]): r["firm"] for r in found["reversals"]} == {
        ("a", "b"): True,
        ("a", "c"): True,
        ("b", "c"): False,
    }
    assert "people puts a ahead of b, and odd the other way round" in found["sentence"]
    assert "Too few questions" in cli("rankings", "--set", "s", "--raters", "human 1,fair")[1]


def test_labels_by_a_model_are_not_peoples(workspace, rated):
    rated(
        {
            (agent, "original", rater): passes(n)
            for rater in ("judge", "model-labelled")
            for agent, n in {"a": 30, "b": 20, "c": 19}.items()
        }
    )
    found = workspace.rankings("s")
    assert (found.against, set(found.matches.reason)) == (None, {"no person has rated these answers"})
    assert list(workspace.rankings("s", against="model-labelled").matches.value) == [1]


def test_undefined_figures_say_why(cli, workspace, rated):
    rated({"a": ["red", "blue"], "b": ["red", "red"]})
    assert workspace.leaderboard("s").agents["rank"].isna().all()
    assert "no mean" in cli("compare", "a", "b", "--set", "s", "--json")[1]["difference"]["reason"]
    rated({"a": [1, 0], "b": ["", ""]}, set_name="t")
    board = workspace.leaderboard("t")
    assert (board.agents["rank"].tolist(), board.agents.reason[1]) == ([1, pd.NA], "no item has a score")
    assert "cannot be compared" in workspace.compare("a", "b", "t").sentence


def test_bad_input_is_refused(cli, workspace, rated):
    rated({"a": [1, 0], "b": [0, 0]})
    for arguments, message in {
        "compare a nobody": 'No agent "nobody"',
        "compare a A": "two different agents",
        "compare a b --metric p100": "is not a metric",
        "scores --of raters --metric median": "Leave it out",
        "scores --of raters --by rater": "can be split by",
        "rankings --against people": "no ranking by",
        "formality --gap 2": "at most the length of the scale",
        "formality --margin nan": "must be above 0",
    }.items():
        code, out, err = cli(*arguments.split(), "--set", "s")
        assert (code, out) == (1, ""), arguments
        assert message in err
    with pytest.raises(JuryroomError, match="one number"):
        workspace.scores("s", metric=np.sort)


def test_calls_that_failed_for_no_known_cause_are_missing(workspace, rated, file):
    rated({"a": [1, 1, 1], "b": [1, 1]})
    workspace.import_answers(file("question_id,agent,answer,answer_status\nq2,b,Timed out,failed"), "s")
    board = workspace.leaderboard("s")
    assert board.agents[["value", "n", "failed_calls"]].to_numpy().tolist() == [[1, 3, 0], [1, 2, 1]]
    for found in (board, workspace.compare("a", "b", "s"), workspace.rankings("s"), workspace.formality("s")):
        assert "Missing, so the intervals allow for the worst and the best: 1 of b." in found.notes
    assert workspace.leaderboard("s", agents=["a"]).notes == ()


def test_a_question_with_many_pairs_is_one_game(workspace, file):
    lines = ["question,agent_a,answer_a,agent_b,answer_b,criterion,rater,value"]
    lines += [f"Q{q}?,a,a{n},b,b{n},c,j,{'A' if q < 8 else 'B'}" for q in range(12) for n in range(1 if q < 8 else 9)]
    workspace.import_ratings(file("\n".join(lines)), "s")
    board = workspace.leaderboard("s")
    assert (list(board.agents.agent), board.neighbours.value[0]) == (["a", "b"], pytest.approx(np.log(2), abs=1e-5))


def test_imported_repeats_share_one_vote(workspace, votes):
    votes(scale="1-5", **{"j": [5], "j (repeat 2)": [5], "j (repeat 3)": [5], "k": [1]})
    assert workspace.scores("s").value.item() == pytest.approx(3)


def test_a_share_counts_every_repeat_and_other_metrics_say_what_they_leave_out(workspace, rated):
    rated({"a": [[1, 5, 5]] * 12, "b": [3] * 12}, scale="1-5")
    share = workspace.compare("a", "b", "s", metric="at-least-4")
    assert (share.a_score.value, share.difference.value) == pytest.approx((2 / 3, 2 / 3))
    assert workspace.scores("s", metric="at-least-4").high[1] == pytest.approx(0.2425, abs=1e-4)
    median = workspace.compare("a", "b", "s", metric="median")
    assert "24 answers with no counterpart" in median.notes[0]
    assert "is -2 on 12 questions. It has no test" in median.sentence


def test_scores_on_different_wordings_carry_a_warning(workspace, rated):
    rated({"a": passes(10, 20), "b": passes(10, 20), ("b", "casual"): passes(0, 20)})
    assert "20 of the 40 wordings" in workspace.leaderboard("s").agents.set_index("agent").warning["a"]


def test_four_questions_make_no_reversal_firm(workspace, rated):
    rated({(g, "original", r): [int((g == "a") == (r == "x"))] * 4 for g in "ab" for r in "xy"})
    assert workspace.rankings("s").reversals[["p", "firm"]].to_numpy().tolist() == [[0.125, False]]
