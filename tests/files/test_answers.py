import pytest

from juryroom import JuryroomError

ANSWERS = "question,reference,model,response\nSky?,blue,a,It is blue\nSky?,blue,b,Green\nSun?,hot,a,Hot\nSun?,hot,b,\n"
JUDGED = {"agents": ["imported"], "judges": ["rule/contains"]}


def scores(workspace):
    return [(s.agent, s.value, s.n, s.failed_calls) for s in workspace.scores("s").itertuples()]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (ANSWERS, {}),
        (ANSWERS.replace("reference", "Answer"), {}),
        ("question;answer;a;b\nSky?;blue;It is blue;Green\nSun?;hot;Hot;", {"agents": ["a", "b"]}),
    ],
)
def test_answers_made_elsewhere_are_judged_here(workspace, file, content, options):
    assert workspace.import_answers(file(content), "s", **options).added == 4
    assert workspace.import_answers(file(content), "s", **options).unchanged == 4
    forecast = workspace.forecast("s", **JUDGED)
    assert (forecast.answers, forecast.verdicts) == (3, 3)
    assert workspace.run("s", **JUDGED).state == "done"
    # The empty answer is the agent's failure, and so counts.
    assert scores(workspace) == [("a", 1, 2, 0), ("b", 0, 2, 1)]


def test_a_new_judge_joins_imported_ratings_on_the_same_items(workspace, file):
    rows = "question,reference,agent,answer,human,old\nSky?,blue,a,Blue,1,1\nSun?,hot,a,Warm,1,0\nSea?,wet,a,Dry,0,0"
    workspace.import_ratings(file(rows), "s")
    workspace.run("s", agents=["imported/A"], judges=["rule/contains"])
    assert list(workspace.disagreements("s").verdicts) == [{"human": "1", "old": "0", "rule/contains": "0"}]


def test_answers_join_the_questions_of_the_set(workspace, file):
    workspace.import_questions(file("id,question,answer,casual\nk,Sky?,blue,sky huh"), "s")
    workspace.import_answers(file("id,formality,repeat,output\nk,,1,blue\nk,,2,red\nk,Casual,1,red"), "s", agent="bot")
    workspace.run("s", **JUDGED)
    assert [(s.group, s.value) for s in workspace.scores("s", by="formality").itertuples()] == [
        ("original", 0.5),
        ("casual", 0),
    ]
    assert workspace.forecast("s", **JUDGED, variants=False).answers == 2


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("question,gpt\nQ?,A", {}, "no answer column.*--agents"),
        ("question,gpt\nQ?,A", {"agents": ["claude"]}, 'no column "claude"'),
        (ANSWERS, {"agent": "c"}, "names its own agents"),
        ("question,answer,answer_status\nQ?,A,odd", {}, 'row 2 has the answer_status "odd"'),
        ("question,formality,answer\nQ?,casual,A", {}, "row 2.*no casual variant"),
    ],
)
def test_what_is_unclear_is_refused_whole(workspace, file, content, options, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.import_answers(file(content), "s", **options)
    assert workspace.sets().empty


def test_answers_to_an_earlier_wording_or_without_text_are_not_judged(workspace, file):
    workspace.import_ratings(file("question_id,question,reference,agent,rater,value\nk,Sky?,blue,mute,j,1"), "s")
    with pytest.raises(JuryroomError, match="no imported answers"):
        workspace.run("s", **JUDGED)
    workspace.import_answers(file("id,agent,answer\nk,bot,blue"), "s")
    workspace.import_questions(file("id,question\nk,Sea?"), "s")
    with pytest.raises(JuryroomError, match="bot has no imported answer to these questions as they are worded now"):
        workspace.run("s", **JUDGED)


@pytest.mark.parametrize(
    "content",
    [
        'question,answer,response\nSum?,"2+2=4\n#### 4",It is 4',
        "question,A,B,C,answer,response,notes,notes\nWhich?,x,y,z,B,y,,",
        "question,gold,system,model,response,status\nSky?,blue,Be brief.,bot,Blue,OK",
        "id,question,context,gold,response\na,Who won?,Ann won.,Ann,Ann\nb,Who won?,Bob won.,Bob,Bob",
        "question,context,gold,response\nWho won?,Ann won.,Ann,Ann\nWho won?,Bob won.,Bob,Bob",
    ],
)
def test_right_answers_pass_however_the_file_gives_its_questions(workspace, file, content):
    added = workspace.import_answers(file(content), "s").added
    assert workspace.import_answers(file(content), "s").unchanged == added
    workspace.run("s", **JUDGED)
    assert scores(workspace) == [("bot" if "bot" in content else "unnamed agent", 1, added, 0)]


def test_a_file_can_make_a_stored_question_private(workspace, file):
    workspace.import_questions(file("question\nA?"), "s")
    assert "Made private" in workspace.import_answers(file("question,split,answer\nA?,private,a"), "s").notes[0]
    workspace.import_answers(file("question,split,answer\nA?,dev,b"), "s")
    assert workspace.questions("s").split[0] == "private"
