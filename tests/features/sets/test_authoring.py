import random
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from juryroom import JuryroomError
from juryroom.domain.diffs import marked, word_diff
from juryroom.domain.records import Question
from juryroom.features.sets import duplicates

QUIZ = """id,question,answer,choices,tags,source,split
a,What is the capital of Peru?,Lima,,Geography,Atlas,dev
b,What is 2 + 2?,4 | 4.0,,maths | easy,,held-out
c,Which is a café drink?,B,sand | tea,easy,,test
"""


@pytest.fixture
def quiz(workspace, file):
    return workspace.import_questions(file(QUIZ), "s")


def test_types_and_splits(workspace, quiz):
    stored = workspace.questions("s")
    assert list(stored.type) == ["free text", "numeric", "multiple choice"]
    assert list(stored.split) == ["dev", "private", "dev"]
    assert 'Took the split "test" as dev' in quiz.notes[0]
    assert workspace.save_questions(stored, "s").unchanged == 3


@pytest.mark.parametrize(
    ("wanted", "ids"),
    [
        ({"search": "lima  WHAT"}, "a"),
        ({"search": "atlas"}, "a"),
        ({"search": "2 + 2"}, "b"),
        ({"search": "CAFÉ"}, "c"),
        ({"search": ".*"}, ""),
        ({"tag": "Easy"}, "bc"),
        ({"tag": "easy", "split": "dev"}, "c"),
        ({"type": "numeric"}, "b"),
    ],
)
def test_search(workspace, quiz, wanted, ids):
    assert "".join(workspace.questions("s", **wanted).id) == ids


def test_tagging_in_bulk(workspace, quiz):
    summary = workspace.tag_questions(["a", "b", "c"], "s", add=["geography", "new"], remove="EASY", split="private")
    assert str(summary) == "3 questions changed."
    stored = workspace.questions("s")
    assert list(stored.tags) == [["Geography", "new"], ["maths", "geography", "new"], ["geography", "new"]]
    assert set(stored.split) == {"private"}
    with pytest.raises(JuryroomError, match='id "z"'):
        workspace.tag_questions(["a", "z"], "s", add=["lost"])
    assert workspace.questions("s").equals(stored)


def test_each_version_shows_what_it_changed_and_can_come_back(workspace, quiz):
    edit = {"id": "a", "question": "What is the capital of Chile?", "split": "private"}
    workspace.save_questions(pd.DataFrame([edit]), "s")
    workspace.save_questions(pd.DataFrame(), "s", archive=["a"])
    assert list(workspace.questions("s", archived=True).id) == ["a"]
    assert list(workspace.history("a", "s").changes[:2]) == [
        {"archived": ("", "yes")},
        {"question": ("What is the capital of Peru?", edit["question"]), "split": ("dev", "private")},
    ]
    workspace.restore_questions(["a"], "s")
    assert workspace.questions("s").question[0] == edit["question"]
    workspace.restore_questions(["a"], "s", version=1)
    assert list(workspace.questions("s")[["question", "split", "version"]].iloc[0]) == [
        "What is the capital of Peru?", "private", 5,
    ]  # fmt: skip
    with pytest.raises(JuryroomError, match="versions 1 to 5"):
        workspace.restore_questions(["a"], "s", version=6)


def test_ratings_leave_the_figures_with_their_question_and_return_with_it(workspace, votes):
    votes(a=[1, 0], b=[1, 0])
    workspace.save_questions(pd.DataFrame(), "s", archive=["q1"])
    assert workspace.scores("s").value[0] == 1
    workspace.restore_questions(["q1"], "s")
    workspace.tag_questions(["q0", "q1"], "s", add=["kept"], split="private")
    assert workspace.scores("s").value[0] == 0.5


def test_variants_that_an_edit_leaves_behind_are_named(workspace, file):
    workspace.import_questions(file("id,question,formal\na,One?,Pray one?"), "s")
    assert "Check the variants of a" in " ".join(workspace.import_questions(file("id,question\na,Two?"), "s").notes)


def test_near_duplicates(workspace, quiz):
    rows = [
        {"question": "what is the capital of peru"},
        {"question": "What is the capital of Chad?"},
        {"question": "What is the capital of Peru?", "context": "In 1530, the Inca ruled."},
        {"question": "Which is a café drink?", "choices": ["mud", "coffee", "petrol"]},
        {"question": "What is 2 - 2?"},
    ]
    assert "Found 1 near-duplicate: q001 of a." in workspace.save_questions(pd.DataFrame(rows), "s").notes
    assert workspace.duplicates("s")[["id", "other_id", "similarity"]].to_numpy().tolist() == [["q001", "a", 1]]


def test_hashing_finds_what_comparing_every_pair_does():
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghijklmnop", k=draw.randint(2, 8))) for _ in range(300)]
    originals = [draw.choices(words, k=draw.randint(8, 30)) for _ in range(300)]
    edited = [[word if draw.random() > 0.08 else draw.choice(words) for word in text] for text in originals]
    texts = [" ".join(text) for text in originals + edited]
    runs = [{text[at : at + 4] for at in range(len(text) - 3)} for text in texts]
    alike = {
        (str(b), str(a))
        for a, b in combinations(range(600), 2)
        if len(runs[a] & runs[b]) >= 0.75 * len(runs[a] | runs[b])
    }
    found = duplicates.find([Question(str(place), text) for place, text in enumerate(texts)])
    assert 100 < len(alike) < 300
    assert {(new.key, old.key) for new, old, _ in found} == alike


@given(*[st.lists(st.sampled_from(["a ", "b ", "a", "\n", "?", "é'x ", "{0}"])).map("".join)] * 2)
def test_a_diff_holds_both_texts_whole(before, after):
    runs = word_diff(before, after)
    assert ("".join(run[1] for run in runs), "".join(run[2] for run in runs)) == (before, after)


def test_a_diff_marks_words():
    assert marked("The cat sat, {0}.", "The dog sat,  {0}") == "The [-cat -]{+dog +}sat,  {0}[-.-]"
