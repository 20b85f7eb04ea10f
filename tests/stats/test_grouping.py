import numpy as np
from sklearn.metrics import adjusted_rand_score

from juryroom.stats.grouping import group, without_topics


def test_notes_group_by_their_mistake_once_the_subject_is_taken_out():
    subject, mistake, axes = np.repeat([0, 1], 12), np.tile([2, 3], 12), np.eye(4)
    vectors = (2 * axes[subject] + axes[mistake]) / 5**0.5
    assert adjusted_rand_score(subject, group(vectors, 2)) == 1
    assert adjusted_rand_score(mistake, group(without_topics(vectors, axes[subject]))) == 1


def test_a_note_that_repeats_its_question_or_has_none_stays_as_it_is():
    axes = np.eye(2)
    assert (without_topics(axes, axes * [[1], [0]]) == axes).all()
