import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.files import limits
from paths import ROOT

CLEAN = 'question,answer\n"Café, or tea?",café\n2 + 2?,4\n'
EXPECTED = [("q001", "Café, or tea?", ["café"]), ("q002", "2 + 2?", ["4"])]


def stored(workspace, set_name="s"):
    return [(q.id, q.question, q.references) for q in workspace.questions(set_name).itertuples()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", CLEAN),
        ("bom.csv", CLEAN.encode("utf-8-sig")),
        ("utf16.txt", CLEAN.encode("utf-16")),
        ("windows.CSV", CLEAN.replace("\n", "\r\n")),
        ("packed.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("semicolons.csv", "question;answer\nCafé, or tea?;café\n2 + 2?;4"),
        ("tabs.tsv", "question\tanswer\nCafé, or tea?\tcafé\n2 + 2?\t4"),
        ("fenced.csv", f"```csv\n{CLEAN}```\n"),
        ("title.csv", f"My questions\n\n{CLEAN}"),
        ("padded-title.csv", f"Questions,\n,\n{CLEAN},\n\n"),
        ("hint.csv", "sep=;\n QUESTION ;Correct Answer;\nCafé, or tea?;café;\n;;\n2 + 2?; 4 ;"),
        ("lines.jsonl", '{"input": "Café, or tea?", "ideal": "café"}\n\n{"Input": "2 + 2?", "ideal": 4}\n'),
        ("wrapped.json", json.dumps({"data": [{"prompt": q, "target": r} for _, q, r in EXPECTED]}, indent=1)),
    ],
)
def test_files_as_people_save_them(workspace, file, name, content):
    assert workspace.import_questions(file(content, name), "s").added == 2
    assert stored(workspace) == EXPECTED


def test_an_upload_reads_like_a_path(workspace):
    upload = io.BytesIO(CLEAN.encode("utf-8-sig"))
    upload.name = "mine.csv"
    upload.read()
    workspace.import_questions(upload, "s")
    assert stored(workspace) == EXPECTED


def test_a_workbook_with_a_title_and_a_cover_sheet(workspace, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Quiz"], [], ["Question", "Answer"], ["Café, or tea?", "café"], ["2 + 2?", 4.0]):
        sheet.append(row)
    book.save(tmp_path / "quiz.xlsx")
    workspace.import_questions(tmp_path / "quiz.xlsx", "s")
    assert stored(workspace) == EXPECTED


def test_cells_stay_as_typed(workspace, file):
    workspace.import_questions(
        file('id;question;answer\n007;A?;None\n7;B?;NA\nx;C?;1.10\ny;D?;yes\nz;"E,\nF?";3,5'), "s"
    )
    assert [(key, reference) for key, _, [reference] in stored(workspace)] == [
        ("007", "None"), ("7", "NA"), ("x", "1.10"), ("y", "yes"), ("z", "3,5"),
    ]  # fmt: skip
    assert stored(workspace)[-1][1] == "E,\nF?"
    workspace.import_questions(file('{"question": "G?", "answer": 1.10}', "g.jsonl"), "json")
    assert stored(workspace, "json") == [("q001", "G?", ["1.10"])]


def test_a_lone_column_may_hold_commas(workspace, file):
    summary = workspace.import_questions(file("question\nTea, or coffee?\nWhy?"), "s")
    assert [question for _, question, _ in stored(workspace)] == ["Tea, or coffee?", "Why?"]
    assert "No reference in 2 questions" in summary.notes[0]


def test_references_variants_choices_and_unused_columns(workspace, file):
    text = "question,reference,reference2,formal,Casual,subject,mood\nQ?,one | P(A | B),|x|,Pray?,eh?,maths,glad"
    assert workspace.import_questions(file(text), "s").notes == ('Columns not used: "mood".',)
    question = workspace.questions("s").iloc[0]
    assert question.references == ["one", "P(A | B)", "|x|"]
    assert (question.formal, question.casual, question.tags) == ("Pray?", "eh?", ["maths"])
    workspace.import_questions(file("question,A,B,C,answer\nWhich?,red,green,blue,B"), "choices")
    assert workspace.questions("choices").choices[0] == ["red", "green", "blue"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "question,answer\nA?,1\nB?,2,3\n", "row 3 has more cells"),
        ("a.csv", 'question,answer\nA?,1\n"B?,2\nC?,3\n', "row 3: a quotation mark"),
        ("a.csv", "question,answer\nA?,1\n,2\n", "row 3 has no question"),
        ("a.csv", "id,question\n1,A?\n1,B?\n", "row 3 has the same id as row 2"),
        ("a.csv", "question,Question\nA?,B?\n", "two columns named"),
        ("a.csv", "riddle,solution\nA?,1\n", 'no question column.*"riddle"'),
        ("a.csv", "question,choices,answer\nA?,x | y,1\n", "neither one of the choices"),
        ("a.json", '{"question": "A?", "choices": ["", "x", "y"], "answer": "B"}', "an empty choice before"),
        ("a.csv", "question\nCafé?\n".encode() + "Thé?".encode("cp1252"), r"not UTF-8 text \(see line 3\).*--encoding"),
        ("a.csv", "question,answer\n", "no rows"),
        ("a.csv", " \n", "is empty"),
        ("a.csv", bytes(range(256)), "not UTF-8 text"),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "not a whole gzip"),
        ("a.jsonl", '{"question": "A?"}\n{"question": \n', "line 3, is not valid JSON"),
        ("a.json", "[1, 2]", "row 1 is not an object"),
        ("a.json", "[]", "no question column"),
        ("a.xlsx", "text", "not a readable xlsx"),
        ("a.parquet", "text", "not a readable Parquet"),
        ("a.pdf", "text", "Cannot read .pdf"),
    ],
)
def test_a_malformed_file_names_the_cause_and_stores_nothing(workspace, file, name, content, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.import_questions(file(content, name), "s")
    assert workspace.sets().empty


def test_too_many_rows_are_refused_and_never_cut(workspace, file, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 40)
    assert workspace.import_questions(file("question\n" + "Q?\n" * 40), "s").added == 40
    with pytest.raises(JuryroomError, match="more than 40 rows"):
        workspace.import_questions(file("question\n" + "Q?\n" * 500), "s")


def test_importing_again_adds_nothing_and_keeps_twins(workspace, file):
    path = file("question,answer\nSame?,1\nSame?,2\nOther?,3")
    assert workspace.import_questions(path, "s").added == 3
    again = workspace.import_questions(path, " S ")
    assert (again.added, again.changed, again.unchanged) == (0, 0, 3)


def test_an_edit_makes_a_version_and_keeps_the_columns_that_it_lacks(workspace, file):
    workspace.import_questions(file("id,question,answer,formal\na,One?,1,Pray one?\nb,Two?,2,"), "s")
    assert workspace.import_questions(file("id,question\na,Uno?"), "s").changed == 1
    first = workspace.questions("s").iloc[0]
    assert (first.question, first.references, first.formal, first.version) == ("Uno?", ["1"], "Pray one?", 2)


def test_saving_and_archiving_are_one_step(workspace, file):
    path = file("id,question\na,One?\nb,Two?")
    workspace.import_questions(path, "s")
    with pytest.raises(JuryroomError, match="no question with the id"):
        workspace.save_questions(pd.DataFrame({"question": ["Three?"]}), "s", archive=["a", "z"])
    workspace.save_questions(pd.DataFrame({"question": ["Two?"]}), "s", archive=["a"])
    assert list(workspace.questions("s").id) == ["b", "q001"]
    workspace.import_questions(path, "s")
    assert list(workspace.questions("s").id) == ["a", "b", "q001"]


def test_the_examples_import(workspace):
    examples = ROOT / "data" / "examples"
    assert workspace.import_questions(examples / "questions.csv", "s").added == 12
    assert workspace.import_ratings(examples / "ratings.csv", "rated").added == 48


def test_utf8_with_rare_characters_is_not_taken_for_windows_text(workspace, file):
    question = "抱跌扯糕" * 9
    workspace.import_questions(file("question\n" + "An ordinary question in plain words?\n" * 3 + question), "s")
    assert workspace.questions("s").question[3] == question


def test_a_semicolon_does_not_part_references_and_says_so(workspace, file):
    notes = workspace.import_questions(file("question,reference\nA?,one; two\nB?,x; y | z\nC?,three"), "s").notes
    assert [row[2] for row in stored(workspace)] == [["one; two"], ["x; y", "z"], ["three"]]
    assert notes[0].startswith("Kept whole: 1 reference with a semicolon.")


def test_a_frame_as_pandas_writes_it(workspace, file):
    frame = pd.DataFrame({"question": ["A?", "B?"], "answer": [["x", "y"], ["z"]], "prompt_variant": "v1"})
    workspace.import_questions(file(frame.to_json(), "a.json"), "s")
    assert stored(workspace) == [("q001", "A?", ["x", "y"]), ("q002", "B?", ["z"])]
    assert set(workspace.variants("s").state) == {"missing"}
    workspace.import_questions(file(frame.to_csv()), "t", references="several")
    assert list(workspace.questions("t").references) == [["x", "y"], ["z"]]


@pytest.mark.parametrize("update", ["id,question,answer\n1,A?,2", "id,question,choices\n1,A?,v | w"])
def test_an_update_cannot_part_the_reference_from_the_choices(workspace, file, update):
    workspace.import_questions(file("id,question,choices,answer\n1,A?,x | y,y"), "s")
    with pytest.raises(JuryroomError, match=r"row 2: the reference .* is neither one of the choices"):
        workspace.import_questions(file(update), "s")
