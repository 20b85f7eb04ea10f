"""Whatever is exported imports again unchanged: into a new set, and without effect into its own."""

import json
import re
from datetime import date

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from juryroom import JuryroomError, Workspace
from juryroom.files.writers import EXTENSIONS

awkward = st.sampled_from(
    [*("=1+1", "'=x", "-1", "'-1", "@a", '"', "a | b", '["a"]', "[]", "_x000D_", "a\x07b", "1,5", "a;b\tc\nd"),
     *("question", "None", "NA", "1.10", "007", "---", "```")]
)  # fmt: skip
any_text = st.text(st.characters(codec="utf-8", exclude_characters="\r\0\ufeff"), max_size=12)
texts = awkward | any_text.map(lambda text: text.strip() or "x")
maybe = texts | st.just("")
lists = st.lists(texts, max_size=3)
questions = st.fixed_dictionaries(
    {"question": texts, "references": lists, "casual": maybe, "variant:very terse": maybe, "tags": lists}
    | {"context": maybe, "source": maybe, "split": st.sampled_from(["dev", "private"])}
    | {"date_written": st.dates(date(1900, 1, 1), date(2100, 1, 1)).map(str) | st.sampled_from(["", "2024-03"])}
)
ratings = st.fixed_dictionaries(
    {
        "answer": texts,
        "repeat": st.integers(1, 2),
        "justification": maybe,
        "value": st.sampled_from(["", "1", "2.5", "5"]),
    }
)


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(questions, ratings), min_size=8, max_size=20))
def test_questions_answers_and_ratings(tmp_path_factory, extension, rows):
    folder = tmp_path_factory.mktemp("round")
    workspace = Workspace(folder)
    workspace.save_questions(pd.DataFrame([question for question, _ in rows]), "s")
    stored = workspace.questions("s")
    assert stored[list(rows[0][0])].to_dict("records") == [question for question, _ in rows]
    given = [
        rating | {"question_id": key, "agent": "bot", "rater": "j", "formality": "casual" if question["casual"] else ""}
        for key, (question, rating) in zip(stored.id, rows, strict=True)
    ]
    (folder / "given.json").write_text(json.dumps(given))
    workspace.import_ratings(folder / "given.json", "s", scale="numeric 1-5")

    def exported(kind, set_name, name="out.json"):
        getattr(workspace, f"export_{kind}")(folder / name, set_name, private=True)
        # Each set has a canary of its own.
        return re.sub(rb'"canary": ".*"', b'"canary": ""', (folder / name).read_bytes())

    for kind in ("questions", "answers", "ratings"):
        exported(kind, "s", f"trip{extension}")
        load = getattr(workspace, f"import_{kind}")
        assert load(folder / f"trip{extension}", "s").unchanged == len(rows)
        load(folder / f"trip{extension}", kind)
        assert exported(kind, kind) == exported(kind, "s")
    kept = json.loads(exported("ratings", "ratings"))
    assert [(row["answer"], row["justification"], row["value"] or "") for row in kept] == [
        (row["answer"], row["justification"], row["value"]) for row in given
    ]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_semicolon_file_with_a_line_break_and_a_decimal_comma(workspace, file, tmp_path, extension):
    workspace.import_questions(file('question;answer\n"Half of seven,\nplease?";3,5\n'), "s")
    workspace.export_questions(tmp_path / f"out{extension}", "s")
    workspace.import_questions(tmp_path / f"out{extension}", "again")
    for name in ("s", "again"):
        assert workspace.questions(name)[["question", "references"]].to_numpy().tolist() == [
            ["Half of seven,\nplease?", ["3,5"]]
        ]


@pytest.mark.parametrize("kind", ["questions", "answers", "ratings", "rulings"])
def test_private_questions_and_formulas(workspace, file, tmp_path, kind):
    rows = "id,question,split,agent,answer,a,b\nk,=1+1,dev,bot,=2,1,0\nm,Secret?,Private,bot,Hush,1,0"
    workspace.import_ratings(file(rows), "s")
    for item in workspace.disagreements("s")["item"]:
        workspace.rule(item, "pass", "s")
    export = getattr(workspace, f"export_{kind}")
    assert export(tmp_path / "all.csv", "s", private=True) == 2 * export(tmp_path / "out.csv", "s")
    assert "Secret?" in (tmp_path / "all.csv").read_text()
    written = (tmp_path / "out.csv").read_text()
    assert '"\'=1+1"' in written
    assert "Secret" not in written
    export(tmp_path / "out.xlsx", "s")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")

    workspace.tag_questions(["k"], "s", split="private")
    with pytest.raises(JuryroomError, match="apart from private ones"):
        export(tmp_path / "out.csv", "s")
    assert (tmp_path / "out.csv").read_text() == written


def test_a_failed_call_is_exported_until_an_answer_takes_its_place(workspace, file, tmp_path):
    workspace.import_answers(file("question,answer,answer_status\nQ?,Timed out,failed\nR?,So on,cut off"), "s")
    workspace.export_answers(tmp_path / "out.csv", "s")
    assert list(pd.read_csv(tmp_path / "out.csv").answer_status) == ["failed", "cut off"]
    workspace.import_answers(file("question,answer\nQ?,Yes"), "s")
    workspace.export_answers(tmp_path / "out.csv", "s")
    assert list(pd.read_csv(tmp_path / "out.csv").answer) == ["Yes", "So on"]


def test_only_a_judges_newest_version_votes_in_the_copy_too(workspace, server, tmp_path):
    workspace.save_questions(pd.DataFrame({"question": ["Q?"]}), "s")
    for verdict, tokens in (("fail", None), ("pass", 999)):
        server.script = lambda *_, verdict=verdict: f"Verdict: {verdict}"
        workspace.run("s", agents=["a"], judges=["j"], base_url=server.url, judge_max_tokens=tokens)
    workspace.export_ratings(tmp_path / "out.csv", "s")
    pd.read_csv(tmp_path / "out.csv")[::-1].to_csv(tmp_path / "out.csv", index=False)
    workspace.import_ratings(tmp_path / "out.csv", "copy")
    assert workspace.scores("copy").value[0] == workspace.scores("s").value[0] == 1
