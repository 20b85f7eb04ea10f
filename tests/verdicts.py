"""A rule's outcome in one word."""

from juryroom.domain.records import Question
from juryroom.models import rules


def verdict(rule, reference, answer, *, choices=(), asked="?", **settings):
    """ "1", "0", "hedge", or the status. `reference` may be several."""
    references = (reference,) if isinstance(reference, str) else tuple(reference or ())
    outcome = rules.apply(rule, Question("q", asked, references, tuple(choices)), answer, **settings)
    hedged = outcome.text.startswith(("The answer names several", "The answer gives several"))
    assert outcome.status == "unreadable" or not hedged
    return "hedge" if hedged else outcome.value or outcome.status
