"""A workspace that has read its ratings before gives what a new one gives, whatever has happened since."""

import os
import shutil

import pandas as pd
import pytest

from juryroom import Workspace
from juryroom.store.database import FILE_NAME


def seen(workspace):
    items = workspace.disagreements("s", agreed=True, settled=True)
    return items.astype(str).to_dict(), workspace.filters("s"), workspace.questions("s").astype(str).to_dict()


def first(workspace):
    return workspace.disagreements("s", agreed=True, settled=True).sort_values("question_id")["item"].iloc[0]


CHANGES = {
    "a label": lambda other, votes: other.label("Bo", {first(other): 0}, "s"),
    "a changed label": lambda other, votes: other.label("Ann", {first(other): 0}, "s"),
    "a retraction": lambda other, votes: other.retract_label("Ann", first(other), "s"),
    "a ruling": lambda other, votes: other.rule(first(other), 0, "s"),
    "a changed rating": lambda other, votes: votes(a=[0, 1, 1]),
    "a new item": lambda other, votes: votes(a=[1, 1, 1, 1]),
    "a tag": lambda other, votes: other.tag_questions(["q0"], "s", add=["new"]),
    "an edit": lambda other, votes: other.fix_reference(first(other), ["Another"], "s"),
    "an archived question": lambda other, votes: other.save_questions(pd.DataFrame(), "s", archive=["q1"]),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_by_another_program_shows(votes, change):
    votes(a=[1, 1, 1], b=[0, 1, 0])
    reader, other = Workspace(), Workspace()
    other.label("Ann", {first(other): 1}, "s")
    before = seen(reader)
    change(other, votes)
    assert before != seen(reader) == seen(Workspace())


def test_a_file_swapped_for_one_with_as_many_rows_shows(workspace, votes, tmp_path):
    votes(a=[1, 1, 1], b=[0, 1, 0])
    other = Workspace(shutil.copytree(workspace.path, tmp_path / "other"))
    workspace.label("Ann", {first(other): 1}, "s")
    other.label("Ann", {first(other): 0}, "s")
    before = seen(workspace)
    shutil.copy(other.path / FILE_NAME, workspace.path)
    assert before != seen(workspace) == seen(other)


def test_a_guest_never_gets_what_the_host_has_read(workspace, votes):
    votes(a=[1, 1, 1], b=[0, 1, 0])
    guest = workspace.as_guest()
    assert seen(guest) == seen(workspace)
    workspace.tag_questions(["q0"], "s", split="private")
    assert "Question 0?" in str(seen(workspace))
    assert "Question 0?" not in str(seen(guest))
    assert "Question 0?" in str(seen(workspace))


def test_a_change_by_another_process_is_seen_even_if_the_file_keeps_its_size_and_time(workspace, file):
    workspace.import_ratings(file("question,answer,rater,value\nQ?,A,j,1"), "s")
    path, other = workspace.path / FILE_NAME, Workspace(workspace.path)
    [item] = workspace.disagreements("s", agreed=True)["item"]
    for verdict in (0, 1, 0, 1):
        before = path.stat()
        workspace.scores("s")
        other.rule(item, verdict, "s")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert workspace.scores("s").value[0] == verdict
