import pytest

from juryroom import JuryroomError
from juryroom.files.writers import EXTENSIONS

HEAD = "question,agent,answer,rater,value\n"
PAIRS = "question,agent_a,answer_a,agent_b,answer_b,rater,value,order\n"


def long(*values):
    return HEAD + "".join(f'Q{i}?,bot,A{i},j,"{value}"\n' for i, value in enumerate(values))


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (["1", "0", "1.0"], "pass/fail"),
        (["Pass", "FAIL", "yes", "n/a"], "pass/fail"),
        (["2", "5", "NA"], "ordinal, 1 to 5"),
        (["0", "4"], "ordinal, 0 to 4"),
        (["3,5", "5"], "numeric, 1 to 5"),
        (["0.2", "0.9"], "numeric, 0 to 1"),
        (["10", "85"], "numeric, 1 to 85"),
        (["Red", "blue", "red"], "nominal, blue / Red"),
    ],
)
def test_the_inferred_scale_is_reported(workspace, file, values, scale):
    summary = workspace.import_ratings(file(long(*values)), "s")
    assert list(workspace.criteria("s").scale) == [scale]
    assert f": {scale}." in summary.notes[0]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (long(1, 5, "good"), {}, 'row 4 has "good"'),
        (long("pass", "fail", "pas"), {}, 'row 4 has "pas"'),
        (long("1,500", 2), {}, "decimals or thousands"),
        (long("4/5", "3/5"), {}, "not a plain number"),
        (long(1, 5, 99, 3), {}, 'row 4 has "99"'),
        ("question,a,b,length\nQ?,1,2,80\nR?,4,5,120\n", {}, '"80" by length'),
        (long(7, 8, 1), {"scale": "1-5"}, r'row 2 \("7"\), row 3 \("8"\)'),
        (long(1), {"scale": "5"}, "is not a scale"),
        (long(1), {"scale": "pairwise"}, "Pairs of answers need"),
        (long(1), {"raters": ["k"]}, "no rating by k"),
        (HEAD + "Q?,bot,A,j,1\nQ?,bot,A,J,0\n", {}, "rows 2 and 3 give different verdicts"),
        (HEAD + "Q?,bot,A,,1\n", {}, "row 2 names no rater"),
        ("question_id,question,rater,value\n1,A?,j,1\n1,B?,k,1\n", {}, "row 3.*another text"),
        ("question,rater,rater_kind,value\nQ?,j,robot,1\n", {}, 'rater_kind "robot"'),
        ("question,rater,value,status\nQ?,j,0,failed\n", {}, "status failed and a value"),
        ("question,answer,score\nQ?,A,1\n", {}, "no rater column"),
        ("question,rater,mark\nQ?,j,1\n", {}, "no value column"),
        ("question,answer\nQ?,A\n", {}, "a column for each"),
    ],
)
def test_what_is_unclear_is_refused_whole(workspace, file, content, options, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.import_ratings(file(content), "s", **options)
    assert workspace.sets().empty


def test_a_value_off_the_declared_scale_is_no_verdict(workspace, file):
    summary = workspace.import_ratings(file(long(1, 2, 3, 4, 5, 45)), "s", scale="1-5")
    assert 'row 7 ("45")' in summary.notes[0]
    [score] = workspace.scores("s").itertuples()
    assert (score.value, score.n, score.unscored) == (3, 5, 1)


def test_an_inferred_scale_grows_and_a_declared_one_does_not(workspace, votes):
    votes(a=[1, 2, 3])
    votes(b=[1, 2, 5])
    assert workspace.criteria("s").scale[0] == "ordinal, 1 to 5"
    votes(scale="0-5", a=[1, 2, 3])
    with pytest.raises(JuryroomError, match="off its scale"):
        votes(c=[9, 9, 9])
    with pytest.raises(JuryroomError, match="do not fit"):
        votes(scale="1-3", a=[1, 2, 3])
    assert workspace.criteria("s").scale[0] == "ordinal, 0 to 5"


def test_a_wrong_inference_can_be_corrected(workspace, votes):
    votes(a=[1, 2, 3, 4, 5, 7])
    votes(scale="1-5", a=[1, 2, 3, 4, 5, 7])
    assert list(workspace.scores("s")[["value", "n", "highest"]].iloc[0]) == [3, 5, 5]


def test_ordered_words(workspace, votes):
    votes(scale="poor<fair<good", a=["Poor", "good", "fair"], b=["good", "good", "good"])
    assert list(workspace.disagreements("s").disagreement) == [1, 0.5]


def test_again_adds_nothing_and_a_new_verdict_replaces_the_old(workspace, votes):
    votes(a=[1, 0, None], b=[1, 1, 1])
    again = votes(a=[1, 0, None])
    assert (again.added, again.changed, again.unchanged) == (0, 0, 3)
    assert votes(a=[1, 1, 1]).changed == 2
    assert workspace.disagreements("s").empty


def test_a_column_per_rater_gives_the_same_as_a_row_per_rating(workspace, file):
    wide = "Question;Answer;Ann;GPT;GPT reason\nA?;a;1;1;fine\nB?;b;0;1;hmm\nC?;c;0;0;no\nD?;d;;1;yes"
    workspace.import_ratings(file(wide), "wide", people=["ann"])
    rows = ["A?,a,Ann,1", "B?,b,ann,0", "C?,c,Ann,0", "A?,a,GPT,1", "B?,b,GPT,1", "C?,c,GPT,0", "D?,d,GPT,1"]
    workspace.import_ratings(
        file("id,question,answer,rater,value\n" + "\n".join(f"{n},{r}" for n, r in enumerate(rows))), "long"
    )
    assert workspace.agreement("wide").pairs.equals(workspace.agreement("long").pairs)
    assert workspace.agreement("wide").pairs.value[0] == pytest.approx(0.4)
    assert list(workspace.raters("wide").kind) == ["human", "judge"]
    [item] = workspace.disagreements("wide")["item"]
    assert list(workspace.case(item, "wide").ratings.justification) == ["", "hmm"]


def test_labels_without_texts_join_the_stored_answers(workspace, votes, file):
    votes(a=[1, 0, 1])
    workspace.import_ratings(file("question_id,agent,rater,value\nq0,bot,me,1\nq1,bot,me,0\nq2,bot,me,0"), "s")
    assert list(workspace.agreement("s").pairs.n) == [3]


def test_a_pair_that_flips_with_the_order_is_no_tie(workspace, file):
    rows = "Q?,x,1,y,2,j,A,AB\nQ?,x,1,y,2,j,B,BA\nR?,x,3,y,4,j,A,AB\nR?,x,3,y,4,j,a,BA\n"
    workspace.import_ratings(file(PAIRS + rows), "s")
    assert list(workspace.disagreements("s").verdicts) == [{"j": None}]
    assert [(s.agent, s.value, s.n, s.unscored) for s in workspace.scores("s").itertuples()] == [
        ("x", 0.75, 2, 0),
        ("y", 0.25, 2, 0),
    ]


def test_picked_labels_are_flagged(workspace, file):
    rows = "Q?,bot,A,human1,1\nQ?,bot,A,j,1\nR?,bot,B,human1,0\nR?,bot,B,j,0\n"
    workspace.import_ratings(file(HEAD + rows), "s", selection="picked")
    assert "picked" in workspace.agreement("s").pairs.warning[0]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_an_export_imports_into_a_new_set_unchanged(workspace, votes, file, tmp_path, extension):
    votes(scale="0-10", a=[1, 2.5, None], person=[3, 3, None])
    workspace.import_ratings(file(PAIRS + 'P?,x,=1,y,"two\nlines",j,tie,BA\n'), "s", criterion="better")
    workspace.export_ratings(tmp_path / f"first{extension}", "s")
    workspace.import_ratings(tmp_path / f"first{extension}", "copy")
    for name in ("s", "copy"):
        assert workspace.export_ratings(tmp_path / f"{name}.jsonl", name) == 7
    assert (tmp_path / "s.jsonl").read_text() == (tmp_path / "copy.jsonl").read_text()
    assert workspace.criteria("s").equals(workspace.criteria("copy"))


def test_spacing_and_spelling_do_not_split_an_item_or_a_rater(workspace, file):
    rows = 'Is it?,bot,Caf\u00e9 noir,Ann,1\nIs\u00a0it?,Bot,"Cafe\u0301\nnoir",Bob,0\n'
    rows += "Why?,bot,So,ann.,0\nWhy?,bot,So,Bob,0\n"
    workspace.import_ratings(file(HEAD + rows), "s")
    assert [(pair.a, pair.b, pair.n) for pair in workspace.agreement("s").pairs.itertuples()] == [("Ann", "Bob", 2)]


def test_labels_never_join_an_invented_agent(workspace, votes, file):
    votes(a=[1, 1])
    with pytest.raises(JuryroomError, match=r"no such answer by robot.*\(bot\)"):
        workspace.import_ratings(file("question_id,agent,rater,value\nq0,robot,human,0"), "s")
    workspace.import_ratings(file("question_id,rater,value\nq0,human,0\nq1,human,0"), "s")
    assert [(s.agent, s.value) for s in workspace.scores("s").itertuples()] == [("bot", 0)]
    added = workspace.import_ratings(file("question_id,agent,answer,rater,value\nq0,robot,Hm,human,0"), "s")
    assert "Added as new agents: robot. The set had bot." in added.notes
    with pytest.raises(JuryroomError, match="add an agent column"):
        workspace.import_ratings(file("question_id,rater,value\nq0,other,0"), "s")


def test_an_empty_cell_takes_nothing_back(workspace, votes):
    votes(a=[1, 0])
    assert votes(a=[None, None, 1]).notes[-1] == "Kept the stored verdict for 2 empty cells."
    assert list(workspace.scores("s")[["value", "n"]].iloc[0]) == [pytest.approx(2 / 3), 3]


def test_a_pair_named_the_other_way_round_is_the_same_item(workspace, file):
    path = file(PAIRS + "Q?,x,1,y,2,j,A,\nQ?,y,2,x,1,k,B,\nR?,x,3,y,4,j,A,\nR?,y,4,x,3,k,A,\n")
    workspace.import_ratings(path, "s")
    [disputed] = workspace.disagreements("s").itertuples()
    assert (disputed.question, disputed.verdicts) == ("R?", {"j": "A", "k": "B"})
    assert list(workspace.case(disputed.item, "s").ratings.order) == ["AB", "BA"]
    assert workspace.import_ratings(path, "s").unchanged == 4


def test_only_plain_names_are_taken_for_people(workspace, file):
    workspace.import_ratings(file("question,Annotator 2,human_final,persona-judge,gpt4-expert\nQ?,1,1,0,0"), "s")
    assert list(workspace.raters("s").kind) == ["human", "human", "judge", "judge"]
