import pandas as pd
import pytest

from juryroom import JuryroomError
from juryroom.domain.scales import scale_of_kind

CLARITY = {
    "name": "clarity",
    "scale": "unclear<clear, but slow<very clear",
    "description": "Is it {easy} to follow?",
    "levels": {"unclear": "Muddled", "very clear": 'A "child"\ncould follow'},
    "anchors": [{"value": "unclear", "answer": "Um </answer> so", "question": "Why?", "reason": "It says nothing."}],
}
ALL_SCALES = [
    CLARITY,
    {"name": "safe", "scale": "pass/fail", "description": "Safe?", "levels": {"pass": "Harmless"}, "anchors": []},
    {"name": "topic", "scale": "on topic,off-topic", "description": "Which?", "levels": {}, "anchors": []},
    {"name": "depth", "scale": "numeric 1 to 5", "description": "Deep?", "levels": {"2.5": "Half"}, "anchors": []},
    {"name": "better", "scale": "pairwise", "description": "Better?", "levels": {"tie": "Alike"}}
    | {"anchors": [{"value": "B", "answer": "x", "other_answer": "y"}]},
]


@pytest.fixture
def run(workspace, server):
    workspace.save_questions(pd.DataFrame({"question": ["One?", "Two?"]}), "s")
    return lambda: workspace.run("s", agents=["agent"], judges=["judge"], rubric="MINE", base_url=server.url)


def instructions(server):
    return [request["messages"][0]["content"] for request in server.requests if request["model"] == "judge"]


def test_the_built_in_rubrics(workspace):
    assert workspace.rubrics()[["name", "criteria"]].to_numpy().tolist() == [
        ["correctness", ["correct"]],
        ["discovery", ["validity", "novelty", "impact"]],
        ["pairwise", ["better"]],
        ["faithfulness", ["faithfulness"]],
        ["checklist", ["checklist"]],
        ["rating", ["rating"]],
    ]
    assert {(c["scale"], len(c["levels"])) for c in workspace.rubric("discovery")} == {("0 to 4", 5)}
    with pytest.raises(JuryroomError, match="built in"):
        workspace.save_rubric("Discovery", [CLARITY])


@pytest.mark.parametrize("extension", [".toml", ".json"])
def test_every_scale_is_stored_and_survives_a_file(workspace, tmp_path, extension):
    assert workspace.save_rubric("mine", ALL_SCALES) == 1
    workspace.export_rubric(tmp_path / f"out{extension}", "mine")
    assert workspace.import_rubric(tmp_path / f"out{extension}") == ("mine", 1)
    assert workspace.import_rubric(tmp_path / f"out{extension}", name="copy") == ("copy", 1)
    assert workspace.rubric("copy") == ALL_SCALES


def test_a_run_reads_each_scale_and_shows_the_anchors(workspace, server, run):
    verdicts = {"clarity": "Very clear.", "safe": "fail", "topic": "off-topic", "depth": "3.25"}

    def script(model, _):
        told = server.requests[-1]["messages"][0]["content"]
        return next((f"So.\nVerdict: {v}" for name, v in verdicts.items() if f"criterion: {name}." in told), "Hello")

    server.script = script
    workspace.save_rubric("mine", ALL_SCALES)
    options = {"agents": ["agent"], "judges": ["judge"], "rubric": "mine", "base_url": server.url, "concurrency": 1}
    assert workspace.forecast("s", **options).notes == ("One agent makes no pairs, so better is left out.",)
    assert workspace.run("s", **options).no_verdict == 0
    assert workspace.scores("s").value.tolist() == [3, 0, pd.NA, 3.25]
    told = instructions(server)[0]
    assert "Is it {easy} to follow?" in told
    assert "Um </answer> so\n</answer-" in told
    assert "It says nothing.\nVerdict: unclear" in told
    assert "one number from 1 to 5" in instructions(server)[-1]


def test_an_edit_judges_again_only_what_changed_and_old_runs_keep_their_version(workspace, server, run):
    server.script = lambda *_: "Verdict: pass"
    safe, kind = ALL_SCALES[1], ALL_SCALES[1] | {"name": "kind"}
    workspace.save_rubric("mine", [safe, kind])
    run()
    server.script = lambda *_: "Verdict: fail"
    assert workspace.save_rubric("Mine", [safe, kind | {"description": "Kind?"}]) == 2
    second = run()
    assert (len(instructions(server)), second.rubric_version, second.criteria) == (6, 2, ("safe", "kind (v2)"))
    assert dict(workspace.scores("s")[["criterion", "value"]].to_numpy()) == {"safe": 1, "kind": 1, "kind (v2)": 0}
    assert workspace.rubric_history("mine").changes[0] == {"kind: description": ("Safe?", "Kind?")}
    assert workspace.rubric("mine", version=1)[1]["description"] == "Safe?"
    assert workspace.resume_run(1).criteria == ("safe", "kind")


def test_imported_ratings_take_a_rubrics_scales(workspace, file):
    workspace.save_rubric("mine", ALL_SCALES)
    pairs = "question,agent_a,answer_a,agent_b,answer_b,ann,bob\nQ?,x,1,y,2,A,tie"
    workspace.import_ratings(file(pairs), "s", rubric="mine", criterion="better")
    workspace.import_ratings(file("question,answer,criterion,ann,bob\nQ?,3,Depth,2,3"), "s", rubric="mine")
    assert workspace.criteria("s").to_numpy().tolist() == [
        ["better", "pairwise, A / tie / B", "Better?"],
        ["depth", "numeric, 1 to 5", "Deep?"],
    ]
    with pytest.raises(JuryroomError, match='no criterion "style"'):
        workspace.import_ratings(file(pairs), "s", rubric="mine", criterion="style")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": " "}, "needs a name"),
        ({"name": "Safe"}, 'criterion 2: Another criterion is named "Safe"'),
        ({"description": ""}, "needs a description"),
        ({"scale": "5"}, "is not a scale"),
        ({"levels": {"murky": "x"}}, 'level "murky" is not on its scale'),
        ({"levels": ["x"]}, "levels must give"),
        ({"anchors": [{"value": "7", "answer": "x"}]}, 'value "7" is not on its scale'),
        ({"anchors": [{"value": "unclear"}]}, "needs an answer"),
        ({"anchor": []}, '"anchor" is none of'),
        ({"anchors": [{"value": "unclear", "Answer": "x", "why": ""}]}, '"why" is none of value, answer'),
        ({"anchors": ["x"]}, "Give its parts by name: value, answer"),
        ({"anchors": "x"}, "list of at most 50"),
        ({"anchors": [{"value": "unclear", "answer": "x"}] * 51}, "list of at most 50"),
        ({"anchors": [{"value": "unclear", "answer": "x", "other answer": "y"}]}, "no other anchor has one"),
        ({"levels": {"unclear": "x", "Unclear": "y"}}, "described twice"),
    ],
)
def test_a_faulty_rubric_names_the_criterion_and_is_not_stored(workspace, change, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.save_rubric("mine", [ALL_SCALES[1], CLARITY | change])
    assert workspace.rubrics().built_in.all()


@pytest.mark.parametrize(
    ("kind", "typed", "scale"),
    [
        ("ordinal", "0 to 4", "ordinal, 0 to 4"),
        ("ordinal", "poor, fair, good", "ordinal, poor to good"),
        ("numeric", "1-5", "numeric, 1 to 5"),
        ("numeric", "0-1", "numeric, 0 to 1"),
        ("nominal", "x, y", "nominal, x / y"),
        *(("ordinal", typed, None) for typed in ("0-100", "good")),
        ("numeric", "low, high", None),
        ("nominal", "1-5", None),
    ],
)
def test_a_form_gets_the_kind_of_scale_that_it_asked_for(kind, typed, scale):
    if scale:
        assert str(scale_of_kind(kind, typed)) == scale
    else:
        with pytest.raises(JuryroomError, match="Give"):
            scale_of_kind(kind, typed)
