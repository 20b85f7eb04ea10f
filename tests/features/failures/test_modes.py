import re

import pytest

from juryroom import JuryroomError, Workspace
from juryroom.models import specs
from juryroom.store.database import FILE_NAME

REFUND, FLIGHT, CONFIRM = "Invents a refund policy", "Books the wrong flight", "Forgets to ask for confirmation"


def groups(workspace):
    found = workspace.failure_modes("s")
    return {name: set(answers) for name, answers in zip(found.name, found.answers, strict=True)}


def test_it_finds_the_groups_their_number_and_their_names(workspace, noted):
    grouped = workspace.group_failures("s")
    assert groups(workspace) == {REFUND: set(noted[::3]), FLIGHT: set(noted[1::3]), CONFIRM: set(noted[2::3])}
    assert (grouped.by_notes, grouped.by_reasons, grouped.notes) == (12, 0, ())


def test_without_a_note_the_reasons_against_an_answer_stand_in(workspace, file, by_words):
    rows = ["question,agent,answer,rater,rater_kind,value,justification"]
    for n in range(9):
        reason = "" if n == 8 else f"It {(REFUND, FLIGHT)[n % 2]}.\nVerdict: fail"
        rows += [f'Q{n},bot,A,{judge},judge,0,"{reason}"' for judge in ("one", "two")]
        rows.append(f"Q{n},bot,A,rule,rule,0,The database is not as expected.")
        rows.append(f"Q{n},bot,A,three,judge,1,Splendid work {n % 3}")
    workspace.import_ratings(file("\n".join(rows)), "s")
    grouped = workspace.group_failures("s")
    assert (set(grouped.modes), grouped.by_reasons) == ({REFUND, FLIGHT}, 8)
    assert grouped.notes == ("Left out: 1 failed answer with no note, and no reason or only a stock one.",)


def test_proposing_again_keeps_what_a_person_has_worked_on(workspace, noted):
    workspace.group_failures("s")
    workspace.save_failure_mode(REFUND, "s", rename="Made-up rules")
    workspace.group_failures("s", count=1)
    workspace.group_failures("s")
    workspace.tag_failures([noted[0]], FLIGHT, "s")
    workspace.group_failures("s", count=1)
    kept = {"Made-up rules": set(noted[::3]), FLIGHT: {noted[0], *noted[1::3]}}
    assert groups(workspace) == kept | {CONFIRM: set(noted[2::3])}
    workspace.tag_failures([noted[2]], CONFIRM, "s", tagged=False)
    with pytest.raises(JuryroomError, match="there are 1"):
        workspace.group_failures("s")


def test_merge_split_and_delete_by_command(workspace, noted, cli):
    def modes(*arguments):
        return cli("failures", "modes", *arguments, "--set", "s")

    assert len(cli("failures", "group", "--set", "s", "--json")[1]["modes"]) == 3
    modes(FLIGHT, "--merge-into", REFUND)
    modes(REFUND, "--tag", noted[2])
    modes(REFUND, "--untag", noted[1])
    assert groups(workspace)[REFUND] == {noted[2], *noted[::3], *noted[4::3]}
    modes(REFUND, "--untag", noted[2])
    modes(REFUND, "--split")
    assert groups(workspace)[FLIGHT] == set(noted[4::3])
    assert "Merge the two" in modes(FLIGHT, "--rename", CONFIRM.upper())[2]
    assert modes("--delete")[0] == modes(FLIGHT, "--split", "--delete")[0] == 2
    listed = modes(FLIGHT, "--delete")[1]
    assert "No rate yet" in listed and "%" not in listed
    assert (set(groups(workspace)), len(workspace.failure_notes("s"))) == ({REFUND, CONFIRM}, 12)


def test_a_model_names_the_groups_without_the_private_notes(workspace, noted, server, file):
    rows = [f"q{n},Question {n}?,Reference {n},private" for n in (0, 1, 3, 6, 9)]
    workspace.import_questions(file("\n".join(["id,question,reference,split", *rows])), "s")
    server.script = lambda _, prompt: (
        "**Name:** Refund lore\nDescription: It cites no rule." if "agent invents" in prompt else "Hm"
    )
    model = f"openai/namer@{server.url.replace('127.0.0.1', 'localhost')}"
    with pytest.raises(JuryroomError, match="No price is known"):
        workspace.group_failures("s", model=model, max_cost=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("juryroom.features.sets.privacy.where", lambda _: "outside")
        grouped = workspace.group_failures("s", model=model)
        assert set(grouped.modes) == {REFUND, FLIGHT, CONFIRM}
        assert "4 private notes" in grouped.notes[1] and "no readable name for 2 groups" in grouped.notes[2]
        assert not re.search(r"case[01369]\b", " ".join(server.prompts("namer")))
        assert "Refund lore" in workspace.group_failures("s", model=model, send_private=True).modes
    with pytest.raises(JuryroomError, match="Rename it first"):
        workspace.judge_failure_mode("Refund lore", "s", judges=[model])
    assert "naming" in str(workspace.private_split("s"))


def test_naming_stops_at_the_cap(workspace, noted, server):
    workspace.save_agent(
        "namer", {"model": "openai/namer", "base_url": server.url, "input_price": 1e5, "output_price": 1e5}
    )
    server.script = lambda *_: "Name: Dear"
    grouped = workspace.group_failures("s", model="namer", max_cost=1.5)
    assert (len(server.requests), len(grouped.modes)) == (1, 3)
    assert "spending cap" in grouped.notes[-1]


def test_without_pytorch_it_says_how_to_install_it(workspace, votes, monkeypatch):
    votes(reward=[0] * 4)
    monkeypatch.setattr(specs, "has_runtime", lambda: False)
    with pytest.raises(JuryroomError, match="install"):
        workspace.group_failures("s")


def test_guests_get_no_note_and_no_tag(workspace, noted):
    workspace.group_failures("s")
    guest = workspace.as_guest("Ana")
    with guest._view._database.read() as tables:
        assert not tables.rows("FROM statements WHERE starts_with(topic, 'answer')")
    assert guest.failure_rates("s").empty and guest.failure_criteria("s") == {}


def test_removal_undo_and_backups_cover_notes_and_modes(workspace, noted, tmp_path):
    workspace.group_failures("s")
    workspace.back_up(backup := tmp_path / "copy.duckdb")
    with pytest.raises(JuryroomError, match="12 notes"):
        workspace.undo_import("s")
    removed = workspace.remove_from_set("s", questions=["q0", "q3", "q6", "q9"]).removed
    assert (removed["note"], removed["failure mode"], set(groups(workspace))) == (4, 1, {FLIGHT, CONFIRM})
    assert b"refund" not in (workspace.path / FILE_NAME).read_bytes()
    restored = Workspace.from_backup(backup, tmp_path / "restored")
    assert (len(restored.failure_notes("s")), len(groups(restored))) == (12, 3)
