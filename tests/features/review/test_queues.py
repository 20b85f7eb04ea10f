import pandas as pd
import pytest

from juryroom import JuryroomError


def questions(workspace, queue, **options):
    return list(workspace.disagreements("s", queue=queue, **options).question_id)


def test_each_queue_holds_its_own_items_and_is_counted(workspace, votes):
    votes(a=[1, 1, 1, 1, 1], b=[1, 0, 1, None, 1], person1=[1, 1, 0, 1, 1], person2=[1, 1, 0, 1, 0])
    held = {"judges": ["q1"], "judge-person": ["q2", "q1"], "people": ["q4"], "no-verdict": ["q3"]}
    assert {queue: questions(workspace, queue) for queue in held} == held
    assert questions(workspace, "people", agreed=True)[0] == "q4"
    workspace.rule(workspace.disagreements("s", queue="judges")["item"][0], 1, "s")
    sizes = workspace.queues("s").set_index("queue")
    assert sizes.loc[["raters", *held], ["items", "open"]].to_numpy().tolist() == [
        [4, 3],
        [1, 0],
        [2, 1],
        [1, 1],
        [1, 1],
    ]
    for queue in ("variants", "orders"):
        assert sizes["items"][queue] is pd.NA
        with pytest.raises(JuryroomError, match=sizes.reason[queue]):
            questions(workspace, queue)
    for options, cause in (({"queue": "nope"}, "The queues are"), ({"suspect": "a"}, "Only the queue")):
        with pytest.raises(JuryroomError, match=cause):
            workspace.disagreements("s", **options)


def test_on_a_graded_scale_a_judge_between_the_people_is_not_against_them(workspace, votes):
    votes(scale="1-5", a=[3, 5, 1], b=[3, 4, 1], person1=[2, 3, 4], person2=[4, 4, 5])
    assert questions(workspace, "judge-person") == ["q2", "q1"]
    assert questions(workspace, "likeliest-wrong", suspect="a")


def test_the_likeliest_wrong_verdict_is_the_one_against_the_reliable_raters(workspace, votes):
    truth = [1, 0] * 20
    # On q40 two raters who are always right oppose a; on q41 two who guess do.
    votes(
        a=[*truth, 1, 1],
        b=[*truth, 0, 1],
        c=[*truth, 0, 1],
        coin=[1, 1, 0, 0] * 10 + [1, 0],
        die=[1, 1, 1, 1, 0, 0, 0, 0] * 5 + [1, 0],
    )
    assert questions(workspace, "likeliest-wrong", suspect="a")[0] == "q40"
    assert questions(workspace, "likeliest-wrong")[0] == "q40"
    assert questions(workspace, "likeliest-wrong", suspect="b")[0] != "q41"
    with pytest.raises(JuryroomError, match="takes 3 raters, and these items have 2"):
        questions(workspace, "likeliest-wrong", raters=["a", "b"])


def test_nq301_the_top_100_hold_twice_their_share_of_gpt_4s_errors(workspace, shared, file):
    rows = pd.read_csv(shared / "data/nq301-correctness/distinct-answers.csv", dtype=str, keep_default_na=False)
    workspace.import_ratings(file(rows.filter(regex="^(?!human|annotator|.*justification)").to_csv(index=False)), "s")
    wrong = rows[(rows["gpt-4"] != "") & (rows["gpt-4"] != rows.human_final)]
    top = workspace.disagreements("s", queue="likeliest-wrong", suspect="gpt-4")[:100]
    assert len(top.merge(wrong, on=["question_id", "answer"])) >= 2 * 100 * len(wrong) / len(rows)


def test_flipped_wordings_lie_together(workspace, file):
    verdicts = {("q0", "x"): "111", ("q1", "x"): "101", ("q1", "y"): "000", ("q2", "x"): "001"}
    lines = [
        f"{key},{key}?,{level},{f'{level} {key}?' if place else ''},{agent},{agent} {level},j,{said[place]}"
        for place, level in enumerate(["original", "formal", "casual"])
        for (key, agent), said in verdicts.items()
    ]
    header = "question_id,question,formality,variant,agent,answer,rater,value"
    workspace.import_ratings(file("\n".join([header, *lines])), "s")
    queue = workspace.disagreements("s", queue="variants")
    assert list(queue.question_id + queue.agent) == ["q1x"] * 3 + ["q2x"] * 3


def test_a_pair_that_flips_with_its_order(workspace, file):
    said = {"q0": "AA", "q1": "AB", "q2": "A"}
    lines = [f"{q},x,1,y,2,j,{v},{order}" for q in said for v, order in zip(said[q], ["AB", "BA"], strict=False)]
    workspace.import_ratings(
        file("\n".join(["question,agent_a,answer_a,agent_b,answer_b,rater,value,order", *lines])), "s"
    )
    assert list(workspace.disagreements("s", queue="orders").question) == ["q1"]


def test_search_and_sparing_narrow_a_queue(workspace, votes):
    votes(a=[1] * 12, b=[0] * 12)
    workspace.rule(workspace.disagreements("s")["item"][4], 1, "s", note="100% Ünclear")
    for phrase, found in (("ANSWER 1", ["q1", "q10", "q11"]), ("reference 2", ["q2"]), ("% ü", ["q4"]), ("_", [])):
        assert questions(workspace, "raters", search=phrase, settled=True) == found
    assert workspace.queues("s", search="why b")["items"][0] == 12
    workspace.draw("s", count=3, seed=0)
    first, *waiting = workspace.to_label("Ann", "s")["item"]
    workspace.label("Ann", {first: 1}, "s")
    every, spared = (set(workspace.disagreements("s", spare_drawn=spare)["item"]) for spare in (False, True))
    assert every - spared == set(waiting)
    assert list(workspace.queues("s", spare_drawn=True).loc[0, ["items", "spared"]]) == [10, 2]


def test_a_ruling_keeps_its_cause_and_who_made_it(workspace, votes, cli, tmp_path):
    votes(a=[1, 1], b=[0, 0])
    one, two = workspace.disagreements("s")["item"]
    out = tmp_path / "rulings.csv"
    workspace.rule(one, 1, "s")
    workspace.export_rulings(out, "s")
    assert not {"cause", "annotator"} & set(pd.read_csv(out))
    assert "The causes are: judge wrong" in cli("rule", two, "0", "--set", "s", "--cause", "bad luck")[2]
    cli("rule", two, "0", "--set", "s", "--cause", "Judge-wrong", "--as", "Ann")
    assert "Cause: judge wrong\nAnnotator: Ann" in cli("show", two, "--set", "s")[1]
    workspace.export_rulings(out, "s")
    assert list(pd.read_csv(out).iloc[1][["cause", "annotator"]]) == ["judge wrong", "Ann"]
    counts = {
        row["cause"]: (row["count"], row["n"]) for row in cli("causes", "--set", "s", "--json")[1] if row["count"]
    }
    assert counts == {"judge wrong": (1, 2), "no cause given": (1, 2)}
    assert "takes 3 raters" in cli("queues", "--set", "s")[1]
    assert len(cli("disagreements", "--set", "s", "--queue", "judges", "--settled", "--search", "q1", "--json")[1]) == 1


def test_a_fixed_reference_makes_its_ratings_stale(workspace, votes, cli):
    votes(a=[1, 1], b=[0, 0])
    workspace.tag_questions(["q0"], "s", add=["kept"])
    item, other = workspace.disagreements("s")["item"]
    workspace.rule(item, 1, "s", cause="reference wrong")
    for references, cause in ((" ", "at least one"), ("Reference 0", "already has")):
        with pytest.raises(JuryroomError, match=cause):
            workspace.fix_reference(item, references, "s")
    assert "2 ratings and 1 ruling." in cli("fix-reference", item, "P(a | b)", "007", "--set", "s")[1]
    assert list(workspace.questions("s").loc[0, ["references", "tags"]]) == [["P(a | b)", "007"], ["kept"]]
    assert [case.stale for case in workspace.cases([item, other], "s")] == [True, False]
    assert list(workspace.disagreements("s", settled=True)["item"]) == [other]
    assert workspace.causes("s").set_index("cause")["count"]["reference wrong"] == 1
    back = workspace.fix_reference(item, "Reference 0", "s")
    assert (back.ratings, back.restored) == (0, 2)
