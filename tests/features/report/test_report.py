import re
from html import unescape
from pathlib import Path

import pytest

import juryroom
from juryroom import JuryroomError
from juryroom.features.report.tables import Table, latex_text

pytestmark = pytest.mark.usefixtures("few_resamples")

HOSTILE = "</script><img src=x onerror=alert(1)> {{7*7}} a|b \\input{x} 5% $_"


def text_of(path):
    return unescape(re.sub(r"<script.*?</script>", "", path.read_text(encoding="utf-8"), flags=re.DOTALL))


def test_the_report_has_the_figures_that_the_workspace_gives(workspace, votes, cli, tmp_path):
    votes(one=[1, 0, 1, 1] * 10, two=[1, 1, 1, None] * 10)
    workspace.draw("s", count=10, seed=4711)
    code, found, _ = cli("report", tmp_path / "out.html", "--set", "s", "--json")
    page, score = text_of(tmp_path / "out.html"), workspace.scores("s").iloc[0]
    assert (code, [line["status"] for line in found["checks"]]) == (0, list(workspace.overview("s").status))
    assert f"{score.value:.3f} ({score.low:.3f} to {score.high:.3f})" in page
    assert str(workspace.agreement("s").alpha) in page
    for words in ("40 items on 40 questions", "70 verdicts", "10 missing verdicts", "seed 4711", "Why two"):
        assert words in page


@pytest.mark.parametrize("extension", [".html", ".md", ".tex"])
def test_private_questions_and_those_that_await_a_label_are_not_quoted(workspace, votes, tmp_path, extension):
    votes(one=[1] * 30, two=[0] * 3 + [1] * 27)
    workspace.tag_questions(["q0"], "s", split="private")
    item = workspace.disagreements("s", questions=["q1"])["item"][0]
    workspace.save_annotator("Ann")
    workspace.assign(["Ann"], "s", per_item=1, items=[item])
    workspace.report(out := tmp_path / f"out{extension}", "s")
    page = text_of(out)
    assert re.findall(r"Question (\d+)\?", page) == ["2"]
    assert "include 1 private question" in page
    assert not re.search(r"\bq0\b|Answer 0|Reference 0", page)


def test_text_stays_text(workspace, file, tmp_path):
    rows = [
        f'q{i},"{HOSTILE}{i}","{HOSTILE}","{HOSTILE}","{r} {HOSTILE}",{v},"{HOSTILE}"'
        for i in range(3)
        for r, v in ("a0", "b1")
    ]
    workspace.import_ratings(
        file("\n".join(["question_id,question,agent,answer,rater,value,justification", *rows])), HOSTILE
    )
    workspace.report(tmp_path / "out.html", HOSTILE)
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "<img src=x" not in page
    assert text_of(tmp_path / "out.html").count(HOSTILE) > 10


def test_a_table_in_markdown_and_latex():
    table = Table("A & B", ["Agent", "Score"], [["[x]\n|y_z| <b>", "5% \\input{x} $"]])
    assert table.markdown().splitlines()[2:] == [
        "| Agent | Score |",
        "| --- | --- |",
        r"| \[x\] \|y\_z\| \<b\> | 5% \\input{x} \$ |",
    ]
    row = r"{[}x{]} \textbar{}y\_z\textbar{} \textless{}b\textgreater{} & 5\% \textbackslash{}input\{x\} \$ \\"
    assert table.latex().splitlines()[2:8] == [
        r"\caption{A \& B}",
        r"\begin{tabular}{ll}",
        r"\toprule",
        r"Agent & Score \\",
        r"\midrule",
        row,
    ]


def test_a_wide_table_wraps_and_a_long_one_breaks_across_pages():
    row = ["embedded/smollm2-135m", "inconclusive", "At p ≤ 0.05, " + "chance alone " * 15]
    short, long = (Table("T", ["Agent", "Status", "Evidence"], [row] * count).latex() for count in (1, 30))
    assert (short.count("{tabular}"), short.count("{longtable}"), long.count("{longtable}")) == (2, 0, 2)
    agent, status, evidence = map(float, re.findall(r"dimexpr([\d.]+)", short))
    assert 0.99 < agent + status + evidence <= 1
    assert len(row[1]) / 74 < status < evidence


def test_latex_has_a_form_for_every_sign_that_the_product_writes():
    """pdfLaTeX stops at any other than these."""
    core = Path(juryroom.__file__).parent
    features = "report agreement ratings scores labels calibration biases planning review validity contamination"
    folders = [core / "stats", *(core / "features" / name for name in features.split())]
    paths = [path for folder in folders for path in folder.glob("*.py") if path.name != "cli.py"]
    written = "".join(path.read_text(encoding="utf-8") for path in [*paths, core / "domain" / "estimate.py"])
    assert {sign for sign in latex_text(written) if not sign.isascii()} <= set("–“”…²")


def test_every_kind_of_scale_and_no_verdicts_at_all(workspace, votes, file, tmp_path):
    votes("kinds", scale="red,green,blue", one=["red", "green", "blue"], two=["red", "blue", "blue"])
    votes("graded", scale="1-5", one=[1, 3, 5], two=[2, 3, 4])
    votes("failed", scale="0-1", one=[None, None])
    workspace.import_questions(file("question\nWhy?\n"), "bare")
    for name in ("kinds", "graded", "failed", "bare"):
        checks = workspace.report(tmp_path / "out.html", name)
        assert "passed" not in set(checks.status)
        assert not re.search(r"\b(nan|None|<NA>)\b", text_of(tmp_path / "out.html"))


def test_a_refusal_leaves_the_earlier_file(workspace, votes, tmp_path):
    votes(one=[1, 0])
    (out := tmp_path / "out.html").write_text("earlier")
    with pytest.raises(JuryroomError, match="no criterion"):
        workspace.report(out, "s", criterion="other", force=True)
    with pytest.raises(JuryroomError, match=r"\.html, \.md, \.tex"):
        workspace.report(tmp_path / "out.pdf", "s")
    assert (out.read_text(), sorted(path.name for path in tmp_path.glob("*out*"))) == ("earlier", ["out.html"])
