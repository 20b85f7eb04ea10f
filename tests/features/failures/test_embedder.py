import pytest

from juryroom import JuryroomError
from juryroom.models.embedded import hub, sentences

NOTES = [
    ["Adds up the price wrongly", "The total cost is miscalculated", "Arithmetic error in the fare"],
    ["Rude to the customer", "Insults the user", "Its tone is hostile and impolite"],
]


@pytest.fixture(scope="session")
def embedder():
    """Downloaded before `isolated` closes the network."""
    pytest.importorskip("torch", reason="needs the embedded extra")
    try:
        hub.fetch(sentences.SPEC, lambda *_: None)
    except JuryroomError as error:
        pytest.skip(f"needs the embedded models: {error}")


def test_notes_with_no_word_in_common_are_grouped_by_meaning(embedder, workspace, votes):
    votes(reward=[0] * 6)
    ids = list(workspace.failed_answers("s").id)
    for id_, note in zip(ids, [*NOTES[0], *NOTES[1]], strict=True):
        workspace.note_failure(id_, note, "s")
    workspace.group_failures("s")
    assert sorted(map(sorted, workspace.failure_modes("s").answers)) == sorted([sorted(ids[:3]), sorted(ids[3:])])
    # Padding beside a longer text changes nothing.
    assert sentences.embed(["Too slow", "word " * 900])[0] == pytest.approx(sentences.embed(["Too slow"])[0], abs=1e-5)
