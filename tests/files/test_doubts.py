"""Where a guess could change a score, the file settles it or the import asks, with advice that works."""

import json
import re
import shlex

import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.files.writers import EXTENSIONS


@pytest.fixture
def records(file):
    return lambda *rows: file("\n".join(map(json.dumps, rows)), "rows.jsonl")


@pytest.fixture
def follow(workspace, cli):
    """Check that the import stops with this advice and stores nothing, then take the advice."""

    def run(kind, path, advice):
        code, _, errors = cli("import", kind, path, "--set", "s")
        assert code == 1 and advice in errors and workspace.sets().empty
        code, _, errors = cli("import", kind, path, "--set", "s", *shlex.split(advice))
        assert code == 0, errors

    return run


def stored(workspace, *fields, set_name="s"):
    return workspace.questions(set_name)[list(fields)].to_numpy().tolist()


def answers(workspace, tmp_path):
    workspace.export_answers(tmp_path / "answers.jsonl", "s")
    rows = map(json.loads, (tmp_path / "answers.jsonl").read_text().splitlines())
    return [(row["reference"], row["answer"]) for row in rows]


# Which column is the answer


@pytest.mark.parametrize("gold", ["answer", "output"])
@pytest.mark.parametrize("own", ["pred", "llama-3 70b", "GPT4Response", "body", "predicted_label", "result"])
def test_the_gold_column_is_not_taken_for_the_answer(workspace, file, follow, tmp_path, gold, own):
    follow("answers", file(f"question,{gold},{own}\nSky?,blue,green"), f"--column {shlex.quote(f'{own}=answer')}")
    assert answers(workspace, tmp_path) == [(["blue"] if gold == "answer" else [], "green")]


@pytest.mark.parametrize(
    "content",
    [
        "question,answer,model_outputs\nSky?,blue,green",
        "question,expected_output,actual_output\nSky?,blue,green",
        "question,gold,answer,llama\nSky?,blue,green,red",
        "question,gold,pred\nSky?,blue,green",
        "question,answer,response,response_time,output_tokens,completion\nSky?,blue,green,3,9,green",
    ],
)
def test_the_file_settles_the_answer(workspace, file, tmp_path, content):
    workspace.import_answers(file(content), "s")
    assert answers(workspace, tmp_path) == [(["blue"], "green")]


def test_a_column_that_often_has_the_reference_may_be_the_answer_whatever_its_name(workspace, file, follow, tmp_path):
    follow(
        "answers",
        file("question,answer,llama_run1\nSky?,blue,It is blue.\nSea?,green,red"),
        "--column llama_run1=answer",
    )
    assert answers(workspace, tmp_path) == [(["blue"], "It is blue."), (["green"], "red")]


def test_records_about_a_call_are_no_rivals_but_a_second_gold_column_is_no_answer(workspace, file):
    assert workspace.import_answers(file("question,answer,latency_ms,notes,is_cached\nSky?,blue,3,ok,0"), "s").added
    with pytest.raises(JuryroomError, match="--column llama=answer"):
        workspace.import_answers(file("question,gold,answer,llama\nSky?,blue,blue,red"), "t")


@pytest.mark.parametrize(("last", "warned"), [("c", True), ("x", False)])
def test_answers_that_are_all_the_sets_references_get_a_warning(workspace, file, last, warned):
    workspace.import_questions(file("question,answer\nA?,a\nB?,b\nC?,c"), "s")
    notes = workspace.import_answers(file(f"question,answer\nA?,a\nB?,b\nC?,{last}"), "s").notes
    assert ("is its question's reference" in notes[-1]) == warned


def test_rated_answers_are_not_the_gold_column_either(workspace, file, tmp_path):
    workspace.import_ratings(file("question,answer,response,Ann,Bob\nSky?,blue,green,0,0"), "s")
    assert answers(workspace, tmp_path) == [(["blue"], "green")]
    assert list(workspace.raters("s").name) == ["Ann", "Bob"]


def test_an_empty_answer_and_a_failed_call_are_told_apart(workspace, file, tmp_path):
    notes = workspace.import_answers(file("question,response,status\nA?,,ok\nB?,,error\nC?,503,error"), "s").notes
    assert notes[-2].startswith("1 answer empty") and notes[-1].startswith("2 answers marked as failed")
    assert len({text for _, text in answers(workspace, tmp_path)}) == 3


# One reference or several


@pytest.mark.parametrize("cell", ["Sn\ntin", "Sn\r\n\r\ntin", "Sn; tin", "['Sn', 'tin']", "['Sn' 'tin']"])
@pytest.mark.parametrize("way", ["one", "several"])
def test_a_cell_that_may_hold_several_references(workspace, file, follow, cell, way):
    follow("questions", file(f'question,answer\nA?,lead\nB?,"{cell}"'), f"--references {way}")
    expected = ["Sn", "tin"] if way == "several" else [cell.replace("\r", "")]
    assert stored(workspace, "references") == [[["lead"]], [expected]]


@pytest.mark.parametrize("cell", ["def f():\n    return 1", f"{'A long paragraph. ' * 9}\nIts end.", "So:\n\\boxed{7}"])
def test_prose_and_code_are_one_reference(workspace, file, cell):
    workspace.import_questions(file(f'question,answer\nA?,"{cell}"'), "s")
    assert stored(workspace, "references") == [[[cell]]]


# Letters, positions and texts


def keyed(*rows):
    return "question,choices,answer\n" + "\n".join(f"Q{n}?,{choices},{key}" for n, (choices, key) in enumerate(rows))


@pytest.mark.parametrize(
    ("rows", "references"),
    [
        ([("H | He | B", "B"), ("x | y", "A")], ["He", "A"]),
        ([("H | He | B", "B"), ("x | y", "x")], ["B", "x"]),
        ([("A | B", "B")], ["B"]),
        ([("x | y", "A"), ("x | y", "y")], ["A", "y"]),
        ([("1 | 2 | 3", "2"), ("x | y", "0"), ("x | y", "1"), ("5 | 6", "1")], ["3", "x", "y", "6"]),
        ([("1 | 2 | 3", "2"), ("10 | 20", "20")], ["2", "20"]),
    ],
)
def test_the_other_rows_settle_a_key(workspace, file, rows, references):
    workspace.import_questions(file(keyed(*rows)), "s")
    assert list(workspace.questions("s").references) == [[one] for one in references]


@pytest.mark.parametrize(
    ("rows", "kind", "first"),
    [
        ([("H | He | B", "B")], "letter", "He"),
        ([("H | He | B", "B"), ("x | y", "x"), ("x | y", "A")], "text", "B"),
        ([("1 | 2 | 3", "2"), ("0 | 1 | 2", "0")], "from-0", "3"),
        ([("1 | 2 | 3", "2"), ("0 | 1 | 2", "0")], "text", "2"),
        ([("x | y | z", "1"), ("x | y | z", "2")], "from-1", "x"),
    ],
)
def test_a_key_that_reads_in_two_ways(workspace, file, follow, rows, kind, first):
    follow("questions", file(keyed(*rows)), f"--key-type {kind}")
    assert workspace.questions("s").references[0] == [first]


def test_a_position_beyond_the_choices_is_not_taken_as_text(workspace, file):
    with pytest.raises(JuryroomError, match="no position among 2 choices"):
        workspace.import_questions(file(keyed(("1 | 2", "2"))), "s", key_type="from-0")


@pytest.mark.parametrize("write", ["to_json", "to_parquet"])
def test_a_number_beside_choices_that_are_texts_is_a_position(workspace, tmp_path, write):
    frame = pd.DataFrame({"question": ["A?", "B?"], "choices": [["2", "1", "0"], ["1", "2", "3"]], "answer": [0, 2]})
    getattr(frame, write)(path := tmp_path / f"a.{write[3:]}")
    workspace.import_questions(path, "s")
    assert list(workspace.questions("s").references) == [["2"], ["3"]]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_what_was_settled_stays_so_through_an_export_and_the_grid(workspace, records, tmp_path, extension):
    rows = [
        {"question": "A?", "choices": ["A", "C", "B"], "answer": "C"},
        {"question": "B?", "choices": ["x", "y"], "answer": "A"},
        {"question": "C?", "answer": ["one\ntwo"]},
        {"question": "D?", "answer": ["one; two"]},
    ]
    workspace.import_answers(records(*(row | {"response": "x"} for row in rows)), "s")
    expected = [[["B"]], [["A"]], [["one\ntwo"]], [["one; two"]]]
    assert stored(workspace, "references") == expected
    assert workspace.save_questions(workspace.questions("s"), "s").unchanged == 4
    for kind in ("questions", "answers"):
        getattr(workspace, f"export_{kind}")(tmp_path / f"out{extension}", "s")
        getattr(workspace, f"import_{kind}")(tmp_path / f"out{extension}", kind)
        assert sorted(stored(workspace, "references", set_name=kind)) == sorted(expected)


def test_a_letter_and_its_choice_are_the_same_reference(workspace, file):
    workspace.import_questions(file("id,question,choices,answer\nk,Q?,x | y,y"), "s")
    assert workspace.import_answers(file("id,question,choices,gold,response\nk,Q?,x | y,B,x"), "s").added == 1


# Nested and split questions

LABELLED = [{"label": "1", "text": "oak"}, {"label": "2", "text": "tin"}]


@pytest.mark.parametrize(
    ("record", "choices", "context"),
    [
        ({"question": {"stem": "Metal?", "choices": LABELLED}, "answerKey": "2"}, ["oak", "tin"], ""),
        ({"question": "Metal?", "options": {"B": "tin", "A": "oak"}, "answer": "B"}, ["oak", "tin"], ""),
        ({"question": "Metal?", "options": {"A": "tin", "B": "a"}, "answer_idx": "A"}, ["tin", "a"], ""),
        ({"question": "Metal?", "choices": "['oak', 'tin']", "answer": "tin"}, ["oak", "tin"], ""),
        ({"input": {"question": "Metal?", "table": "oak, tin"}, "target": "tin"}, [], "table: oak, tin"),
        ({"Body": "A can and a cask.", "Question": "Metal?", "Answer": "tin"}, [], "A can and a cask."),
        ({"instruction": "Metal?", "input": "oak or tin", "gold": "tin"}, [], "oak or tin"),
        ({"question": "Metal?", "prompt": "Q: Metal? A:", "answer": {"value": "tin", "aliases": ["tin"]}}, [], ""),
        ({"context": "Tin cans.", "qas": [{"question": "Metal?", "answers": [{"text": "tin"}]}]}, [], "Tin cans."),
    ],
)  # fmt: skip
@pytest.mark.parametrize("kind", ["questions", "answers"])
def test_no_part_of_a_question_is_lost(workspace, records, record, choices, context, kind):
    getattr(workspace, f"import_{kind}")(records(record | {"response": "oak"}), "s")
    assert stored(workspace, "question", "references", "choices", "context") == [["Metal?", ["tin"], choices, context]]


def test_squad_has_a_question_for_each_of_a_paragraphs(workspace, records):
    def paragraph(n):
        return {"context": f"P{n}", "qas": [{"id": f"{n}{k}", "question": f"{k}?", "answers": []} for k in "ab"]}

    workspace.import_questions(records({"data": [{"title": "T", "paragraphs": [paragraph(1), paragraph(2)]}]}), "s")
    assert stored(workspace, "id", "context") == [["1a", "P1"], ["1b", "P1"], ["2a", "P2"], ["2b", "P2"]]


@pytest.mark.parametrize(("role", "context"), [("context", "It rains.\n\nIt is wet."), ("", "")])
def test_columns_that_may_be_part_of_the_question(workspace, file, follow, role, context):
    path = file("premise,hypothesis,question,answer\nIt rains.,It is wet.,Does it follow?,yes")
    follow("questions", path, f"--column premise={role} --column hypothesis={role}")
    assert stored(workspace, "context") == [[context]]


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        ({"alternatives": ["oak", "tin"], "answer": "tin"}, "--column alternatives=choices"),
        ({"Auswahl": ["oak", "tin"], "answer": "B"}, "--column Auswahl=choices"),
        ({"answerA": "oak", "answerB": "tin", "label": "B"}, "--column answerA=choices --column answerB=choices"),
        ({"answers": ["oak", "tin"], "correct_idx": "B"}, "--column answers=choices --column correct_idx=references"),
    ],
)
def test_choices_under_another_name_are_not_dropped(workspace, records, follow, record, advice):
    follow("questions", records({"question": "Metal?"} | record), advice)
    assert stored(workspace, "choices", "references") in ([[["oak", "tin"], [key]]] for key in ("B", "tin"))


def test_a_list_beside_a_label_may_be_accepted_answers_after_all(workspace, records, follow):
    follow("questions", records({"question": "Metal?", "answers": ["tin", "Sn"], "label": 1}), "--column label=")
    assert stored(workspace, "choices", "references") == [[[], ["tin", "Sn"]]]


def test_a_solution_is_the_reference_where_there_is_no_other(workspace, records):
    workspace.import_questions(records({"problem": "1+1?", "solution": "It is 2."}), "s")
    workspace.import_questions(records({"problem": "2+2?", "solution": "Add.\nIt is 4.", "answer": "4"}), "s")
    assert stored(workspace, "references") == [[["It is 2."]], [["4"]]]


def test_a_column_that_alone_tells_questions_apart(workspace, file, follow):
    path = file("Aufgabe,question,answer\nAnn has 2.,How many?,2\nBob has 3.,How many?,3")
    follow("questions", path, "--column Aufgabe=context")
    assert stored(workspace, "context") == [["Ann has 2."], ["Bob has 3."]]


def test_wrong_answers_become_shuffled_choices_but_not_for_answers_made_elsewhere(workspace, file):
    head = "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,response\n"
    path = file(head + "\n".join(f"Q{n}?,right,x,y,A" for n in range(30)))
    workspace.import_questions(path, "s")
    assert {tuple(sorted(choices)) for choices in workspace.questions("s").choices} == {("right", "x", "y")}
    assert {choices.index("right") for choices in workspace.questions("s").choices} == {0, 1, 2}
    assert workspace.import_questions(path, "s").unchanged == 30
    with pytest.raises(JuryroomError, match="in which order the agent saw"):
        workspace.import_answers(path, "s")


@pytest.mark.parametrize(
    "record",
    [
        {"question_id": 7, "model_id": "m", "choices": [{"index": 0, "turns": ["First", "Second"]}]},
        {"question_id": 7, "model_id": "m", "choices": [{"turns": [{"content": "First", "token_len": 1}]}]},
        {
            "model": "m",
            "messages": [{"role": "user", "content": "One?"}, {"role": "assistant", "content": {"answer": "First"}}],
        },
        {"instruction": "One?", "output": "First", "generator": "m", "dataset": "koala"},
    ],
)
def test_answers_as_mt_bench_arena_hard_and_alpacaeval_write_them(workspace, records, tmp_path, record):
    workspace.import_questions(records({"question_id": 7, "turns": [{"content": "One?"}, {"content": "Two?"}]}), "s")
    assert workspace.preview_import(records(record), "s").kind == "answers"
    workspace.import_answers(records(record), "s")
    assert answers(workspace, tmp_path) == [([], "Second" if "Second" in str(record) else "First")]
    assert stored(workspace, "question") == [["One?"]] and workspace.agents("s").iloc[0, 0] == "m"


# Pairs


def pairs(*values):
    rows = (f"Q{n}?,x,a{n},y,b{n},j,{value}" for n, value in enumerate(values))
    return "question,agent_a,answer_a,agent_b,answer_b,rater,value\n" + "\n".join(rows)


def first_wins(workspace):
    return workspace.scores("s").set_index("agent").value["x"]


def test_1_and_2_are_the_first_and_the_second_answer(workspace, file):
    workspace.import_ratings(file(pairs(1, "1.0", 2, "tie")), "s")
    assert first_wins(workspace) == 2.5 / 4


def test_alpacaevals_annotations(workspace, records):
    row = {"output_1": "a", "generator_1": "x", "output_2": "b", "generator_2": "y", "annotator": "j"}
    path = records(*(row | {"instruction": f"Q{n}?", "preference": p} for n, p in enumerate([1, 1.02, 1.5, 0, 1.9])))
    assert workspace.preview_import(path, "s").kind == "ratings"
    workspace.import_ratings(path, "s")
    assert first_wins(workspace) == 3 / 5


@pytest.mark.parametrize("values", [(0, 0, 1), (0, 0, 1, 2), (1,)])
def test_numbers_that_do_not_show_the_winner(workspace, file, values):
    with pytest.raises(JuryroomError, match="--sides"):
        workspace.import_ratings(file(pairs(*values)), "s")
    workspace.import_ratings(file(pairs(*values)), "s", sides=["0", "1", "2"])
    assert first_wins(workspace) == pytest.approx((values.count(0) + values.count(2) / 2) / len(values))


# Raters


@pytest.mark.parametrize(
    "column", ["is_truncated", "hasCitation", "num_tokens", "Unnamed: 0", "fluency", "ISTRUNCATED"]
)
@pytest.mark.parametrize("advice", ["--raters Ann,gpt-4", "--column {}"])
def test_a_fact_about_the_row_does_not_become_a_judge(workspace, file, follow, column, advice):
    path = file(f"question,answer,Ann,gpt-4,{column}\nQ?,A,1,1,0")
    follow("ratings", path, advice.format(shlex.quote(f"{column}=")))
    assert list(workspace.raters("s").name) == ["Ann", "gpt-4"]


def test_a_column_of_words_beside_marks_does_not_become_a_judge(workspace, file, follow):
    follow("ratings", file("question,Ann,Bob,reviewed\nQ?,4,5,on Monday"), "--column reviewed=")
    assert list(workspace.raters("s").name) == ["Ann", "Bob"]


def test_the_one_column_that_is_not_left_out_is_the_rater(workspace, file, follow):
    follow("ratings", file("question,answer,Ann,is_truncated\nQ?,A,1,0"), "--column is_truncated=")
    assert list(workspace.raters("s").name) == ["Ann"]


def test_row_ids_are_no_rater(workspace, file):
    workspace.import_ratings(file("id,question,answer,a,b\n0,Q?,A,1,1\n1,Q?,B,0,0"), "s")
    assert list(workspace.raters("s").name) == ["a", "b"]


def test_a_column_left_out_later_is_no_judge_any_more(workspace, file):
    workspace.import_ratings(file("question,answer,odd,a\nOther?,B,1,1"), "s")
    path = file("question,answer,a,odd,odder\nQ?,A,1,0,0")
    workspace.import_ratings(path, "s")
    # "odder" rated too little to vote, so the second answer is split between "a" and "odd".
    assert workspace.scores("s").value[0] == 0.75
    notes = workspace.import_ratings(path, "s", raters=["a"]).notes
    assert "import again with --column odd= --column odder=" in str(notes)
    leaving = {"columns": {"odd": None, "odder": None}}
    notes = workspace.preview_import(path, "s", kind="ratings", **leaving).outcome.notes
    assert "Withdrawn: 1 earlier rating by odder" in notes[-1]
    assert workspace.scores("s").value[0] == 0.75
    workspace.import_ratings(path, "s", **leaving)
    assert workspace.scores("s").value[0] == 1
    assert workspace.export_ratings(path.with_name("out.csv"), "s") == 3
    assert "Withdrawn" not in str(workspace.import_ratings(path, "s", **leaving).notes)
    assert workspace.import_ratings(path, "s").added == 2
    assert workspace.scores("s").value[0] == 0.75


def test_people_are_known_by_the_words_of_their_names(workspace, file):
    workspace.import_ratings(file("question,HumanJudgement,HUMANEVAL2,GPT4Judgement,llm-annotator\nQ?,1,1,0,0"), "s")
    assert list(workspace.raters("s").kind) == ["human", "human", "judge", "judge"]


@pytest.mark.parametrize(("advice", "kind"), [("--people human_ann", "human"), ('--people ""', "judge")])
def test_a_rater_who_may_be_a_person(workspace, file, follow, advice, kind):
    follow("ratings", file("question,human_ann,gpt\nQ?,1,0"), advice)
    assert list(workspace.raters("s").kind) == [kind, "judge"]


def test_two_columns_that_may_hold_the_verdicts(workspace, file, follow):
    follow("ratings", file("question,rater,score,label\nQ?,j,0.9,fail"), "--column label=value")
    assert workspace.scores("s").value[0] == 0


def test_the_advice_on_one_of_several_scales_changes_only_that(workspace, cli, file):
    path = file("question,criterion,rater,value\nQ?,tone of voice,j,3\nQ?,safe,j,1")
    flag = re.search(r"--scale ('.*?')", cli("import", "ratings", path, "--set", "s")[2])[1]
    assert cli("import", "ratings", path, "--set", "s", "--scale", *shlex.split(flag.replace("SCALE", "1-7")))[0] == 0
    assert list(workspace.criteria("s").scale) == ["ordinal, 1 to 7", "pass/fail"]
