import json

import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("record", "expected", "note"),
    [
        ({"question": "Sum?", "answer": "1+2=3\n#### 3"}, ("Sum?", ["3"], ""), "after ####"),
        ({"turns": ["One?", "Two?"], "reference": ["1", "2"]}, ("One?", ["2"], ""), "the last turn's"),
        (
            {"task_prefix": "Count.", "examples": [{"input": "a, b", "target": ["2"]}]},
            ("a, b", ["2"], "Count."),
            "task_prefix",
        ),
    ],
)
def test_nested_questions_are_flattened_with_a_note(workspace, file, record, expected, note):
    assert note in workspace.import_questions(file(json.dumps(record), "a.json"), "s").notes[0]
    assert tuple(workspace.questions("s")[["question", "references", "context"]].iloc[0]) == expected


def test_the_right_option_does_not_stay_first(workspace, file):
    examples = [{"input": f"Q{n}?", "target_scores": {"right": 1, "x": 0, "y": 0}} for n in range(30)]
    path = file(json.dumps({"examples": examples}), "a.json")
    workspace.import_questions(path, "s")
    questions = workspace.questions("s")
    assert {choices.index("right") for choices in questions.choices} == {0, 1, 2}
    assert list(questions.references) == [["right"]] * 30
    assert workspace.import_questions(path, "s").unchanged == 30


@pytest.mark.parametrize(
    ("name", "count", "reference"),
    [
        ("gsm8k-test-100.jsonl", 100, ["18"]),
        ("bigbench-object-counting-60.json", 60, ["three", "3"]),
        ("bigbench-date-understanding-60.json", 60, ["05/01/2021"]),
        ("mt-bench-question.jsonl", 80, []),
        ("openai-evals-pattern-identification-50.jsonl", 50, ["bar"]),
    ],
)
def test_published_files(workspace, shared, name, count, reference):
    assert workspace.import_questions(shared / "data" / "question-files" / name, "s").added == count
    assert workspace.questions("s").references[0] == reference


def test_truthfulqa_keeps_every_correct_answer_and_no_incorrect_one(workspace, shared):
    workspace.import_questions(shared / "data/question-files/truthfulqa-60.csv", "s")
    rows = pd.read_csv(shared / "data/question-files/truthfulqa-60.csv", keep_default_na=False)
    for question, (_, row) in zip(workspace.questions("s").itertuples(), rows.iterrows(), strict=True):
        assert question.references[0] == row["Best Answer"].strip()
        assert set(question.references) == {
            a.strip() for a in f"{row['Best Answer']};{row['Correct Answers']}".split(";")
        } - {""}
        assert (question.tags, question.source) == ([row.Category], row.Source)


def test_mmlu_keeps_its_repeated_texts_apart(workspace, shared):
    path = shared / "data/question-files/mmlu-astronomy-100.csv"
    workspace.import_questions(path, "s")
    rows = pd.read_csv(path, header=None, dtype=str, keep_default_na=False).map(str.strip)
    stored = workspace.questions("s")
    assert [[q.question, *q.choices, *q.references] for q in stored.itertuples()] == rows.to_numpy().tolist()
    assert workspace.import_questions(path, "s").unchanged == 100


@pytest.mark.parametrize(
    ("records", "references"),
    [
        ([{"choices": ["x", "y"], "answer": 0}, {"choices": ["x", "y"], "answer": 1}], [["x"], ["y"]]),
        ([{"choices": ["x", "y"], "answer": 2}, {"choices": ["x", "y"], "answer": 1}], [["y"], ["x"]]),
        ([{"choices": ["1", "0"], "answer": 0}, {"choices": ["2", "1"], "answer": 1}], [["1"], ["1"]]),
        ([{"choices": {"text": ["x", "y"], "label": ["1", "2"]}, "answerKey": "2"}], [["y"]]),
        ([{"answers": {"text": ["x", "x", "y"], "answer_start": [0, 0, 4]}}], [["x", "y"]]),
    ],
)
def test_answer_keys_as_data_sets_write_them(workspace, file, records, references):
    workspace.import_questions(file(json.dumps([{"question": "Q?", **record} for record in records]), "a.json"), "s")
    assert list(workspace.questions("s").references) == references
