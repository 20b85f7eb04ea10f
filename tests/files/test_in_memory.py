"""A data frame or a list of dicts imports as the same data does from a file."""

import copy
import gzip
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from juryroom import JuryroomError

RATINGS = """id,question,reference,tags,agent,answer,repeat,cost,rater,value
1,Two and two?,4,sums|easy,bot,4,1,0.1,judge,true
1,Two and two?,4,sums|easy,bot,four,2,,judge,false
2,A third?,,,bot,0.33,,0.7,judge,
"""
CALL = {"id": "c", "type": "function", "function": {"name": "look", "arguments": '{"x": 1.0}'}}
CHAT = [
    {"role": "user", "content": "Where?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": "Paris", "tool_call_id": "c"},
    {"role": "assistant", "content": "In Paris."},
]
EPISODES = [
    {"id": "a", "messages": CHAT, "passages": ["One", "Two"], "checklist": [{"criterion": "Kind", "points": 2}]},
    {"id": "b", "messages": [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "So."}]},
]


def frame_of_ratings():
    return pd.DataFrame({
        "id": [1.0, 1.0, 2.0],
        "question": ["Two and two?", " Two and two?", "A third?"],
        "reference": [4, 4, np.nan],
        "tags": [["sums", "easy"], np.array(["sums", "easy"]), None],
        "agent": "bot",
        "answer": [4, "four", 0.33],
        "repeat": [1, 2, None],
        "cost": np.array([0.1, np.nan, 0.7], dtype="float32"),
        "rater": pd.Categorical(["judge"] * 3, categories=["unused", "judge"]),
        "value": [True, np.False_, pd.NA],
    })  # fmt: skip


def with_one_type_each(frame):
    return frame.assign(answer=frame.answer.astype(str), value=frame.value.astype("boolean"), cost=[0.1, None, 0.7])


FORMS = {
    "as it is": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "a named index": lambda frame: frame.set_index("id"),
    "the index kept": lambda frame: frame.set_index("id", drop=False),
    "two levels": lambda frame: frame.set_index(["id", "rater"]),
    "shuffled labels": lambda frame: frame.set_axis([7, 7, 3]),
    "levels of names": lambda frame: frame.set_axis(pd.MultiIndex.from_product([frame.columns, [""]]), axis=1),
    "dicts": lambda frame: frame.assign(cost=[0.1, pd.NaT, 0.7]).to_dict("records"),
    "a generator": lambda frame: (row for row in with_one_type_each(frame).to_dict("records")),
    "Arrow": lambda frame: pa.Table.from_pandas(with_one_type_each(frame)),
    "Arrow's types": lambda frame: pa.table(with_one_type_each(frame)).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_gives_what_its_csv_does(workspace, file, form):
    wanted, frame = workspace.import_ratings(file(RATINGS), "file"), frame_of_ratings()
    assert workspace.import_ratings(FORMS[form](frame), "frame") == wanted
    found = workspace.ratings("frame").drop(columns="item")
    pd.testing.assert_frame_equal(found, workspace.ratings("file").drop(columns="item"))
    assert (list(found.question_id), found.tags[0], found.value.dtype) == (["1", "1", "2"], ["sums", "easy"], "Int64")
    assert found.value.tolist() == [1, 0, pd.NA]
    assert workspace.answers("frame").cost.dropna().tolist() == [0.1, 0.7]
    pd.testing.assert_frame_equal(frame, frame_of_ratings())


def test_nested_cells_give_what_their_json_does_and_stay_unchanged(workspace, file, tmp_path):
    workspace.import_answers(file(json.dumps(EPISODES), "a.json"), "file", agent="bot")
    pd.DataFrame(EPISODES).to_parquet(tmp_path / "a.parquet")
    with_arrays, given = pd.read_parquet(tmp_path / "a.parquet"), copy.deepcopy(EPISODES)
    assert isinstance(with_arrays.messages[0], np.ndarray)
    wanted = workspace.answers("file")
    assert (wanted.passages[0], wanted.messages[0][2]["content"]) == (["One", "Two"], "Paris")
    for name, source in {"list": given, "frame": pd.DataFrame(given), "arrays": with_arrays, "again": wanted}.items():
        workspace.import_answers(source, name, agent=None if name == "again" else "bot")
        pd.testing.assert_frame_equal(workspace.answers(name), wanted)
    assert given == EPISODES
    assert workspace.import_answers(wanted, "file").unchanged == 2


def test_texts_held_as_views_as_polars_holds_them(workspace):
    texts, lists = pa.string_view(), pa.large_list(pa.string_view())
    table = pa.table({"question": pa.array(["One?", "Two?"], texts), "tags": pa.array([["a", "b"], None], lists)})
    workspace.import_questions(table, "s")
    assert [list(tags) for tags in workspace.questions("s").tags] == [["a", "b"], []]


def test_a_key_that_pandas_made_a_float_still_names_a_choice(workspace, file):
    rows = [{"question": "Which?", "choices": ["2", "1", "0"], "answer": 0}, {"question": "Open?", "answer": None}]
    workspace.import_questions(file(json.dumps(rows), "q.json"), "file", key_type="from-0")
    workspace.import_questions(pd.DataFrame(rows), "frame", key_type="from-0")
    assert list(workspace.questions("frame").references) == list(workspace.questions("file").references)
    assert "2" in workspace.questions("frame").references[0]


def test_dates_objects_and_numbered_columns(workspace):
    @dataclass
    class Said:
        role: str
        content: str

    frame = pd.DataFrame({0: ["One?", "Two?"], "date_written": pd.to_datetime(["2024-02-01", None])})
    workspace.import_questions(frame, "s", columns={0: "question"})
    assert [str(day)[:10] for day in workspace.questions("s").date_written.dropna() if day] == ["2024-02-01"]
    workspace.import_answers([{"messages": (Said("user", "One?"), Said("assistant", "Yes"))}], "s", agent="bot")
    assert list(workspace.answers("s").answer) == ["Yes"]


def test_refusals(workspace):
    loop = []
    loop.append(loop)
    for source, message in [
        (pd.DataFrame(), "The data frame is empty"),
        (pd.DataFrame(columns=["question"]), "The data frame is empty"),
        ([], "The list is empty"),
        (pd.DataFrame([["a", "b"]], columns=["question", "question"]), 'two columns named "question"'),
        (pd.DataFrame([["a", {"b": 1}]], columns=["question", "question"]), 'two columns named "question"'),
        (pd.DataFrame([["a"]]), "has no question column"),
        ([{"question": "a", "more": loop}], "row 1, is nested more than"),
    ]:
        with pytest.raises(JuryroomError, match=message):
            workspace.import_questions(source, "s")
        assert message in workspace.preview_import(source, "s", kind="questions").problem
    assert workspace.sets().empty


def test_it_is_previewed_listed_and_undone(workspace):
    workspace.import_questions([{"Question": "One?"}, {"question": "Two?"}], "s")
    assert workspace.preview_import(frame_of_ratings(), "s").outcome.added == 3
    workspace.import_ratings(frame_of_ratings(), "s")
    assert list(workspace.imports("s").source) == ["The data frame", "The list"]
    workspace.undo_import("s")
    assert (len(workspace.questions("s")), len(workspace.ratings("s")), len(workspace.answers("s"))) == (2, 0, 0)
    assert {"question_id", "agent", "answer", "rater", "value"} <= set(workspace.ratings("s"))


def test_the_other_imports_take_frames(workspace):
    workspace.import_ratings(frame_of_ratings(), "s")
    rubric = pd.DataFrame({"name": ["tone"], "scale": "1-3", "description": "Is it kind?"})
    assert workspace.import_rubric(rubric, name="mine") == ("mine", 1)
    assert workspace.import_indicators(pd.DataFrame({"agent": ["bot"], "sales": [3.5]}), "s").values == {"sales": 1}
    template = {"name": "t", "question": "What is {x} + 1?", "variables": "x = 1..50", "answer": "x + 1", "count": 3}
    workspace.import_templates(pd.DataFrame([template]), "t")
    assert len(workspace.questions("t")) == 3
    assert workspace.import_results(pd.DataFrame(EPISODES).assign(reward=[1.0, 0.0]), "r", agent="bot").added == 2


def test_a_log_that_was_read_into_memory(workspace, shared):
    episodes = json.loads(gzip.decompress((shared / "data/tau-airline/gpt-4o-airline.json.gz").read_bytes()))[:5]
    for name, source in {"list": episodes, "frame": pd.DataFrame(episodes)}.items():
        done = workspace.import_results(source, name, agent="bot")
        assert (done.added, done.notes[0]) == (5, "Read as a log of τ-bench.")


def test_private_questions_stay_out_unless_asked_for(workspace):
    workspace.import_ratings(frame_of_ratings().assign(split=["dev", "dev", "private"]), "s")
    for read in (workspace.answers, workspace.ratings):
        assert list(read("s").question_id) == ["1", "1"]
        assert list(read("s", private=True).canary.map(bool)) == [False, False, True]
    assert workspace.import_ratings(workspace.ratings("s", private=True), "s").unchanged == 3


def test_a_bar_in_a_listed_tag_survives_an_export(workspace, tmp_path):
    workspace.import_questions([{"question": "One?", "tags": ["a|b"]}, {"question": "Two?", "tags": "a|b"}], "s")
    assert [list(tags) for tags in workspace.questions("s").tags] == [["a|b"], ["a", "b"]]
    workspace.export_questions(tmp_path / "out.csv", "s")
    assert workspace.import_questions(tmp_path / "out.csv", "s").unchanged == 2


def test_a_cost_that_stored_answers_lack_is_not_dropped_in_silence(workspace):
    frame = pd.DataFrame({"question": ["One?", "Two?", "Three?"], "agent": "bot", "answer": "Yes"})
    workspace.import_answers(frame.assign(cost=[None, 0.1, 0.2]), "s")
    assert workspace.import_answers(frame.assign(cost=[None, 0.1, None]), "s").notes == ()
    [note] = workspace.import_answers(frame.assign(cost=[0.3, 0.1, 0.5]), "s").notes
    assert note.startswith("Left out the tokens, cost or time of 2 answers")


def test_rulings_from_a_settled_column_are_exported(workspace, tmp_path):
    verdicts = {"human_1": [1, 1, 1], "human_2": [0, 0, 1], "human_final": [1, 0, None]}
    workspace.import_ratings(pd.DataFrame({"question": list("abc"), "answer": "Yes", "agent": "bot", **verdicts}), "s")
    workspace.rule(workspace.ratings("s")["item"][0], "fail", "s", annotator="Ana")
    assert workspace.export_rulings(tmp_path / "out.csv", "s") == 2
    found = pd.read_csv(tmp_path / "out.csv")
    assert found[["question", "ruling", "annotator"]].to_numpy().tolist() == [["a", 0, "Ana"], ["b", 0, "human_final"]]
