import numpy as np
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

from juryroom.models.embedded import sentences

TOPICS = ["invents a refund policy", "books the wrong flight", "forgets to ask for confirmation"]


@pytest.fixture
def by_words(monkeypatch):
    """Vectors of words in place of the embedder, which test_embedder.py uses."""
    vectors = HashingVectorizer(n_features=512, alternate_sign=False).transform
    monkeypatch.setattr(sentences, "embed", lambda texts: np.asarray(vectors(texts).toarray()))


@pytest.fixture
def noted(workspace, votes, by_words):
    """Twelve failed answers of sixteen, each with a note on one of three topics. Gives their ids."""
    votes(reward=[0] * 12 + [1] * 4)
    ids = list(workspace.failed_answers("s").id)
    for place, id_ in enumerate(ids):
        workspace.note_failure(id_, f"The agent {TOPICS[place % 3]}. case{place}", "s", step=place + 1)
    return ids
