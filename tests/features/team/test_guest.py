import inspect
import io
import pickle

import pytest

from juryroom import JuryroomError, Workspace
from juryroom.features.base import FOR_GUESTS
from juryroom.features.team.guest import Guest
from juryroom.store.registry import TABLES, with_column

SECRET = "zebrafish"
OWN = {name for name in vars(Guest) if not name.startswith("_")} - {"join", "hidden", "has_name", "withheld"}
# A new method goes here, unless it is marked `for_guests`.
HOST_ONLY = {
    "forecast_versions", "last_run_options", "run_versions", "set_agent_versions", "version_diff", "version_names",
    "failed_answers", "failure_counts", "failed_call", "note_failure", "failure_notes", "group_failures",
    "failure_modes", "save_failure_mode", "tag_failures", "merge_failure_modes", "split_failure_mode",
    "delete_failure_mode", "forecast_failure_mode", "judge_failure_mode",
    "backup_bytes", "delete_backup", "delete_model", "delete_rubric", "delete_set", "imports", "remove_from_set",
    "rename_set", "restore_indicator", "undo_import", "import_file", "answers", "ratings",
    "accept_variants", "adopt_improvement", "advance_live", "archive_annotator", "archive_model", "archive_template",
    "as_guest", "ask_canary", "assign", "back_up", "backups", "calls", "cancel_run", "check_likelihood", "check_order",
    "check_progress", "check_variants", "consent", "corpus_scans", "draw", "duplicates", "end_live_round",
    "export_answers", "export_questions", "export_ratings", "export_rubric", "export_rulings", "failures",
    "fix_reference", "forecast", "forecast_improvement", "forget_check", "from_backup", "generate_variants", "history",
    "import_answers", "import_indicators", "import_queries", "import_questions", "import_ratings", "import_results",
    "import_rubric", "import_templates", "improve", "improvements", "latest_answers", "load_demo", "model_history",
    "models", "permissions", "preview_import", "preview_template", "private_split", "probe_wording", "reject_variants",
    "remove_indicator", "report", "reset_demo", "restore_backup", "restore_questions", "resume_improvement",
    "resume_run", "retract", "reveal_live", "rubric", "rubric_history", "rubrics", "rule", "run", "run_status",
    "run_study", "save_agent", "save_annotator", "save_judge", "save_levels", "save_questions", "save_rubric",
    "save_study", "save_template", "scan_corpus", "set_cutoff", "set_threshold", "start_live_round", "start_round",
    "state_construct", "state_goodhart", "state_mix", "stop_check", "stop_improvement", "stop_run", "stop_variants",
    "tag_questions", "template_scores", "templates", "try_agent", "try_judge", "variant_progress", "variants",
    "withdraw", "forecast_the_rest", "rate_the_rest", "set_aim", "set_panel", "annotate_ruling", "free_name",
    "try_judge_version", "transcript",
}  # fmt: skip
ARGUMENTS = {
    "set_name": "s", "annotator": "Ana", "a": "ant", "b": "bee", "agent": "ant", "judge": "strict", "width": 0.3,
}  # fmt: skip
OPTIONS = {"power": {"effect": 0.1, "sd": 0.5}, "labels_needed": {"kappa": 0.7}, "disagreements": {"agreed": True}}
OPTIONS["version_change"] = {"before": "ant", "after": "bee"}
OPTIONS["labels"] = {"annotator": None}


def look(workspace, name):
    needed = [p.name for p in inspect.signature(getattr(Workspace, name)).parameters.values() if p.name in ARGUMENTS]
    try:
        return getattr(workspace, name)(**{key: ARGUMENTS[key] for key in needed} | OPTIONS.get(name, {}))
    except JuryroomError as refusal:
        return str(refusal)


def test_every_method_is_classed():
    every = {name for name in dir(Workspace) if not name.startswith("_")}
    assert sorted(every - FOR_GUESTS - OWN - HOST_ONLY) == []
    assert sorted([*FOR_GUESTS, *OWN, *HOST_ONLY]) == sorted(every)


def test_every_table_is_classed(workspace):
    with workspace._database.read() as tables:
        stored = [name for (name,) in tables.rows("SHOW TABLES")]
        dated = with_column(tables, "created")
    assert sorted(TABLES) == sorted(stored)
    assert sorted(name for name, table in TABLES.items() if table.dated) == sorted(dated)


def test_a_guest_is_refused_all_else(workspace):
    guest = workspace.as_guest("Ana")
    for name in [*HOST_ONLY, "path"]:
        with pytest.raises(JuryroomError, match="Only the host"):
            getattr(guest, name)


def test_nothing_that_a_guest_can_read_holds_a_private_question(mixed, items, few_resamples, file, tmp_path):
    shown, hidden = items
    named = [f"{SECRET}0", f"which {SECRET} 4?", "plain1", "plain2", "plain3"]
    values = "".join(f"{agent},{name},{len(name)}\n" for agent in ("ant", "bee") for name in named)
    mixed.import_indicators(file(f"agent,question_id,experts\n{values}"), "s")
    mixed.state_goodhart("experts", "s", real_world="ant", benchmark="bee")
    mixed.state_construct("Naming things", {"naming": ["plain"]}, "s")
    (corpus := tmp_path / "corpus").mkdir()
    (corpus / "copies.txt").write_text(f"Which {SECRET} 8? Ref {SECRET}. Which plain 1? Ref plain")
    (corpus / f"{SECRET}.gz").write_bytes(b"broken")
    mixed.scan_corpus(corpus, "s")
    mixed.draw("s", count=60, seed=1)
    mixed.label("Bo", dict.fromkeys(hidden[:9] + shown[:9], 1), "s", note="plain")
    mixed.label("Cy", {hidden[0]: 0}, "s", note=SECRET)
    mixed.rule(hidden[1], 0, "s", note=SECRET)
    mixed.save_annotator("Ana")
    mixed.assign(["Ana"], "s")
    mixed.start_live_round("s", items=shown[-1:])
    guest, before = mixed.as_guest("Ana"), mixed.revision()
    secrets = [word.encode() for word in (SECRET, str(mixed.path), *hidden)]

    def leaks(result):
        return any(secret in pickle.dumps(result) for secret in secrets)

    assert [name for name in sorted(FOR_GUESTS) if leaks(look(guest, name))] == []
    whole = ("questions", "labels", "rulings", "drawn", "to_label", "filters", "threats")
    assert [name for name in whole if not leaks(look(mixed, name))] == []
    assert guest.disagreements("s", search=SECRET, agreed=True, settled=True).empty
    assert guest.questions("s", split="private").empty
    assert guest.goodhart("s").gap.n == 3
    assert set(mixed.threats("s").view) - set(guest.threats("s").view) == {"private"}
    assert (guest.hidden("s"), guest.sets().questions[0], mixed.revision()) == (10, 30, before)
    for refused in (lambda: guest.case(hidden[0], "s"), lambda: guest.label("Ana", {hidden[0]: 1}, "s")):
        with pytest.raises(JuryroomError, match="has no item"):
            refused()


def test_a_guests_figures_are_those_of_the_set_without_its_private_questions(mixed, few_resamples):
    out = io.BytesIO()
    out.name = "ratings.csv"
    mixed.export_ratings(out, "s")
    out.seek(0)
    mixed.import_ratings(out, "public")
    guest = mixed.as_guest()
    assert guest.scores("s").equals(mixed.scores("public"))
    assert guest.agreement("s").alpha == mixed.agreement("public").alpha != mixed.agreement("s").alpha


def test_a_guests_weights_stand_for_the_public_items_and_the_hosts_for_all_once_labelled(mixed, items):
    mixed.draw("s", count=40, seed=1)
    guest, before = mixed.as_guest("Ana"), mixed.drawn("s")
    mine = list(guest.to_label("Ana", "s")["item"])
    guest.label("ANA", dict.fromkeys(mine, 1), "s")
    after = mixed.drawn("s")
    assert after.probability.equals(before.probability)
    assert set(after["item"][after.waiting]) == set(before["item"]) & set(items[1]) != set()
    assert (guest.drawn("s").weight.sum(), after.weight.sum()) == pytest.approx((60, 60))
    assert set(mixed.labels("s").annotator) == {"Ana"}
    mixed.label("Host", dict.fromkeys(after["item"][after.waiting], 1), "s")
    assert (guest.drawn("s").weight.sum(), mixed.drawn("s").weight.sum()) == pytest.approx((60, 80))


def test_a_guest_labels_only_under_their_own_name_and_a_watcher_not_at_all(mixed, items):
    [item, *_], _ = items
    mixed.label("Bo", {item: 1}, "s")
    before = mixed.revision()
    for guest, why in ((mixed.as_guest("Ana"), "only under that name"), (mixed.as_guest(), "read-only")):
        for method, arguments in {
            "label": ({item: 0}, "s"),
            "retract_label": (item, "s"),
            "label_live": (item, 0),
            "live_vote": (),
            "annotate_label": (item, "Mine now", "s"),
            "record_seen": ([item], "s"),
            "seen": ("s",),
            "score_example": (1, 0, "s"),
            "calibration_round": ("s",),
        }.items():
            with pytest.raises(JuryroomError, match=why):
                getattr(guest, method)("Bo", *arguments)
    assert mixed.revision() == before


def test_a_question_is_hidden_in_all_its_versions_and_comes_back_with_its_split(mixed):
    guest = mixed.as_guest()
    [item] = mixed.disagreements("s", questions=["plain1"], agents=["ant"])["item"]
    mixed.tag_questions(["plain1"], "s", split="private")
    with pytest.raises(JuryroomError, match="has no item"):
        guest.case(item, "s")
    mixed.tag_questions(["plain1"], "s", split="dev")
    assert guest.case(item, "s").question.key == "plain1"


def test_anchors_made_of_private_questions_are_left_out(mixed, file):
    anchors = [
        {"value": "1", "question": f"Context first.  WHICH {SECRET} 4?", "answer": "yes", "reason": "one"},
        {"value": "0", "question": "Which plain 1?", "answer": "no", "reason": "two"},
        {"value": "1", "answer": f"ant says {SECRET} 8", "reason": "three"},
        {"value": "0", "answer": "ant says plain 2", "reason": "four"},
    ]
    mixed.save_rubric("r", [{"name": "c", "scale": "pass/fail", "description": "Right?", "anchors": anchors}])
    rows = "question_id,question,agent,answer,criterion,rater,value\nq,Other?,ant,Hm,c,j,1"
    mixed.import_ratings(file(rows), "other", rubric="r")
    [item] = mixed.disagreements("other", agreed=True)["item"]
    assert len(mixed.case(item, "other").criterion.anchors) == 4
    seen = mixed.as_guest().case(item, "other").criterion
    assert ([anchor.reason for anchor in seen.anchors], seen.description) == (["two", "four"], "Right?")


def test_neither_a_failure_nor_a_refusal_names_the_hosts_files(workspace, file):
    rows = "question_id,question,agent,answer,criterion,rater,value,status,justification\n"
    workspace.import_ratings(file(rows + "q,Q?,a,A,c,j,,failed,No file /home/me/j.py\nq,Q?,a,A,c,k,1,rated,Fine"), "s")
    guest, [item] = workspace.as_guest(), workspace.disagreements("s")["item"]
    assert "/home/me" in workspace.case(item, "s").ratings.justification[0]
    assert list(guest.case(item, "s").ratings.justification) == ["The call failed.", "Fine"]
    (workspace.path / "juryroom.duckdb").unlink()
    with pytest.raises(JuryroomError, match=r"^The workspace cannot be used"):
        guest.sets()
