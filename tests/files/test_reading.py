"""Column mapping, the preview, files with no header, and the limits."""

import gzip
import io
import json
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from juryroom import JuryroomError
from juryroom.files import delimited, formats, limits, questions
from juryroom.files.cells import split_list
from juryroom.files.columns import from_arrow
from juryroom.files.reading import from_records, open_table
from juryroom.files.tables import Layout, Reading

RIDDLES = "Our riddles\nRiddle;Solution;Also;Notes\nWhat has keys?;piano;keyboard;old\nWhat has legs?;table;;new\n"


def test_a_preview_shows_unknown_columns_and_stores_nothing(workspace, file):
    seen = workspace.preview_import(file(RIDDLES), "s")
    assert (seen.kind, seen.outcome) == ("questions", None)
    assert seen.columns == {"Riddle": "", "Solution": "references", "Also": "", "Notes": ""}
    assert seen.rows.Solution.to_dict() == {3: "piano", 4: "table"}
    assert "--column NAME=question" in seen.problem

    columns = {"riddle": "question", "Solution": "reference", "Also": "references", "Notes": None}
    seen = workspace.preview_import(file(RIDDLES), "s", columns=columns)
    assert (seen.outcome.added, seen.problem) == (2, None)
    assert workspace.sets().empty
    assert workspace.import_questions(file(RIDDLES), "s", columns=columns) == seen.outcome
    assert list(workspace.questions("s").references) == [["piano", "keyboard"], ["table"]]
    assert workspace.preview_import(file(RIDDLES), "s", columns=columns).outcome.unchanged == 2


def test_a_chosen_column_displaces_the_one_with_the_usual_name(workspace, file):
    summary = workspace.import_questions(file("question,fixed\nWat?,What?"), "s", columns={"fixed": "question"})
    assert list(workspace.questions("s").question) == ["What?"]
    assert 'Columns not used: "question".' in summary.notes


def test_a_column_that_is_left_out_is_no_rater(workspace, file):
    workspace.import_ratings(file("question,ann,bob,words\nQ?,1,0,80\nR?,1,1,95"), "s", columns={"words": None})
    assert list(workspace.raters("s").name) == ["ann", "bob"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Ridle": "question"}, 'no column "Ridle"'),
        ({"Riddle": "puzzle"}, 'cannot hold "puzzle". The fields are: question'),
        ({"Riddle": "question", "Notes": "question"}, "Only one column can hold the question"),
    ],
)
def test_a_mapping_that_does_not_fit(workspace, file, columns, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.import_questions(file(RIDDLES), "s", columns=columns)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("question,answer\nQ?,A", "questions"),
        ("question,model,answer\nQ?,bot,A", "answers"),
        ("question,answer,response\nQ?,A,B", "answers"),
        ("question,reference,answer,seconds\nQ?,A,B,3", "answers"),
        ("question,rater,value\nQ?,j,1", "ratings"),
        ("question,answer,ann,bob\nQ?,A,yes,no", "ratings"),
        ("question,agent,answer,ann,bob\nQ?,bot,A,1,5", "ratings"),
        ("question,A,B,C,answer\n1+1?,1,2,3,B", "questions"),
    ],
)
def test_the_kind_of_a_file_is_guessed(workspace, file, content, kind):
    seen = workspace.preview_import(file(content), "s")
    assert (seen.kind, seen.problem) == (kind, None)


def test_lettered_options_need_no_header(workspace, file):
    path = file('Which is input?,text,"a, b",x | y,C\nWhich is input?,id,question,answer,A\n')
    assert "no header" in workspace.import_questions(path, "s").notes[0]
    assert workspace.questions("s")[["choices", "references"]].to_numpy().tolist() == [
        [["text", "a, b", "x | y"], ["C"]],
        [["id", "question", "answer"], ["A"]],
    ]


def test_other_files_with_no_header_say_so(workspace, file):
    path = file("Tea, or coffee?;tea;drinks\nWhy?;because;logic\n")
    with pytest.raises(JuryroomError, match="no question column"):
        workspace.import_questions(path, "s")
    workspace.import_questions(path, "s", header=False, columns={"3": "tags"})
    assert list(workspace.questions("s")[["question", "references", "tags"]].iloc[0]) == [
        "Tea, or coffee?", ["tea"], ["drinks"],
    ]  # fmt: skip


def test_one_of_several_sheets(workspace, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name in ("Dev", "Test"):
            pd.DataFrame({"question": [f"{name}?"]}).to_excel(book, sheet_name=name)
    with pytest.raises(JuryroomError, match=r'"Dev", "Test"\. Choose one with --sheet'):
        workspace.import_questions(tmp_path / "book.xlsx", "s")
    workspace.import_questions(tmp_path / "book.xlsx", "s", sheet="test")
    assert list(workspace.questions("s").question) == ["Test?"]


@settings(max_examples=800)
@given(
    st.lists(st.sampled_from([*'",, a\n\r', '""', "\r\n", '"a"', "a,b\n", "é", "\0"]), max_size=12), st.integers(0, 2)
)
def test_the_fast_reader_reads_what_the_strict_one_does_or_declines(parts, skip):
    data = ('"ti\ntle"\nx,y\n' + "".join(parts)).encode()
    if (columns := delimited.read_fast(data, ",", skip, 2)) is not None:
        fast = [[cell.strip() for cell in row] for row in zip(*(c.to_pylist() for c in columns), strict=True)]
        strict = [[cell.strip() for cell in row] or ["", ""] for _, row in delimited.lines("", data, ",")]
        assert fast == strict[skip:]


def test_the_fast_reader_takes_ordinary_files():
    columns = delimited.read_fast(b'Title\r\nx;y\r\n"a;\r\n""b""";5" tall\r\n\r\n', ";", 2, 2)
    assert [column.to_pylist() for column in columns] == [['a;\r\n"b"', ""], ['5" tall', ""]]


def test_a_column_read_in_several_blocks_keeps_its_values_in_the_order_of_their_first_rows():
    cells = [f"{row * 7919 % 20_011}{'x' * 500}" for row in range(40_000)]
    [array] = delimited.read_fast("\n".join(["title", *cells]).encode(), ",", 1, 1)
    column = from_arrow(array, str.strip)
    assert array.num_chunks > 1
    assert (column.values, column.at(slice(None))) == (list(dict.fromkeys(cells)), cells)


def test_a_field_may_first_appear_or_change_its_spelling_late_in_a_file():
    records = [{"question": "Q?"}] * 6000 + [{"Question": " R? ", "tags": ["a", "b"]}]
    table = from_records("", enumerate(records), questions.layout(), Reading())
    assert [column.at(slice(-2, None)) for column in table.columns] == [["Q?", "R?"], ["", "a | b"]]


JSON_VALUES = [
    '"a"', '" é\\r\\n"', '"2024-03-05"', '"2024-03-05 10:00:00"', '"\\ud83d\\uDE00"', '"\\ud83d"', '"\\ude00"',
    '"\\u0000"', '""', "0", "-0", "7", "007", "123456789012345", "12345678901234567890", "0.5", "-0.0001", "0.00001",
    "1.10", "3.0", "1e3", "NaN", "true", "false", "null", '["a"]',
]  # fmt: skip
JSON_FIELDS = st.tuples(st.sampled_from(["question", "answer", "Answer", "", "é"]), st.sampled_from(JSON_VALUES))


@settings(max_examples=600)
@given(st.lists(st.lists(JSON_FIELDS, max_size=2), min_size=1, max_size=3), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_the_fast_jsonl_reader_reads_what_the_strict_one_does_or_declines(records, end):
    text = "".join("{" + ", ".join(f'"{name}": {value}' for name, value in fields) + "}" + end for fields in records)
    upload, layout = io.BytesIO(text.encode()), Layout({"question": ["question"]}, ["question"])
    upload.name = "a.jsonl"
    if formats.flat_jsonl(text.encode()) is not None:
        assert read(open_table, upload, layout) == read(from_records, "a.jsonl", formats.json_records("", text), layout)


def read(reader, *arguments):
    try:
        table = reader(*arguments, Reading())
    except JuryroomError as refusal:
        return str(refusal)
    return table.headers, table.roles, table.numbers.tolist(), [column.at(slice(None)) for column in table.columns]


def test_the_fast_jsonl_reader_takes_ordinary_files_and_declines_a_late_change():
    lines = b'{"day": "2024-03-05", "value": 1, "why": "\\u00e9\\ud83d\\ude00"}\n' * 2000
    assert formats.flat_jsonl(lines + b'{"value":2}').to_pylist()[-2:] == [
        {"day": "2024-03-05", "value": 1, "why": "é😀"},
        {"day": None, "value": 2, "why": None},
    ]
    for last in (b'{"new": 1}', b'{"value": 0.5}', b'{"value": "07"}', b'{"why": 1}', b'{"why": true}'):
        assert formats.flat_jsonl(lines + last) is None


def test_two_stray_quotation_marks_do_not_join_rows(workspace, file):
    with pytest.raises(JuryroomError, match="row 2: a quotation mark"):
        workspace.import_questions(file('question,answer\n"A?,1\nIs 5" long?,2\n'), "s")


def test_problems_come_in_the_order_of_their_rows_and_are_all_counted(workspace, file):
    rows = ["Q?,j,1,x", ",j,1,1", *["Q?,,1,1"] * 20]
    with pytest.raises(JuryroomError, match=r"(?s)22 problems.*row 2 has the repeat.*row 3 names no q.*and 12 more"):
        workspace.import_ratings(file("\n".join(["question,rater,value,repeat", *rows])), "s")


def workbook(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def parquet(**columns):
    return pd.DataFrame(columns).to_parquet()


def padded(data):
    out = io.BytesIO(data)
    with zipfile.ZipFile(out, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", b" " * 2**21)
    return out.getvalue()


PAST_A_LIMIT = {
    "size.csv": (b"question\n" * 2**18, "more than 1 MB"),
    "size.csv.gz": (gzip.compress(b"question\n" * 2**18), "more than 1 MB"),
    "size.xlsx": (padded(workbook([["question"], ["Q?"]])), "more than 1 MB"),
    "size.parquet": (parquet(question=["Q" * 50_000] * 30), "more than 1 MB"),
    "cell.csv": (b"question\nQ?\n" + b"x" * 1001, "row 3, has a cell of more than 1,000 characters"),
    "cell.jsonl": (json.dumps({"question": "x" * 1001}).encode(), "row 1, has a cell of more than"),
    "cell.xlsx": (workbook([["question"], ["x" * 1001]]), "row 2, has a cell of more than"),
    "columns.csv": (b"question," + b",".join(b"c%d" % n for n in range(60)) + b"\nQ?", "more than 50 columns"),
    "columns.jsonl": (b"".join(b'{"question": "Q?", "c%d": 1}\n' % n for n in range(60)), "more than 50 columns"),
    "nested.jsonl": (b'{"question": "Q?", "x": ' + b"[" * 101 + b"]" * 101 + b"}", "nested more than 100 levels"),
    "nested.json": (b"[" * 100_000, "nested more than 100 levels"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(workspace, file, monkeypatch, name):
    for limit, value in {"MOST_BYTES": 2**20, "MOST_CHARACTERS": 1000, "MOST_COLUMNS": 50}.items():
        monkeypatch.setattr(limits, limit, value)
    content, message = PAST_A_LIMIT[name]
    with pytest.raises(JuryroomError, match=message):
        workspace.import_questions(file(content, name), "s")
    assert workspace.sets().empty


def test_a_book_length_context_is_below_the_limit(workspace, file):
    context = "It was é night. " * 200_000
    workspace.import_questions(file(f"question,context\nWhen?,{context}\nWhere?,{context}"), "s")
    assert list(workspace.questions("s").context) == [context.strip()] * 2


@settings(max_examples=1000)
@given(st.lists(st.sampled_from([*"a ()|\n", " | "])).map("".join))
def test_a_list_splits_at_spaced_bars_outside_brackets(text):
    assert split_list(text) == tuple(filter(None, re.split(r"\s+\|\s+(?![^(]*\))", text)))
