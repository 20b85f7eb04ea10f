"""Each threat to a score's meaning, with its detection, its mitigation and its status in a set."""

from collections.abc import Sequence
from dataclasses import dataclass

from juryroom.domain.findings import STATUSES, Finding, Status
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, quoted
from juryroom.features.contamination import (
    flagged,
    likelihood_figures,
    order_figures,
    overlap,
    private,
    window,
    wording_gap,
)
from juryroom.features.validity import construct, correlations, goodhart, items, population, scored
from juryroom.store.database import Database
from juryroom.store.public import Public

CONTAMINATION, VALIDITY = "Contamination", "Validity"


@dataclass(frozen=True)
class Threat:
    """`step` is how to have it checked, in this `view` of the studio's `page`."""

    name: str
    detection: str
    mitigation: str
    step: str
    page: str
    view: str


@dataclass(frozen=True)
class Assessed:
    threat: Threat
    findings: Sequence[Finding]

    @property
    def status(self) -> Status:
        """The worst of its findings'."""
        return min((finding.status for finding in self.findings), key=STATUSES.index)


UNCOVERED = Threat(
    "Uncovered sub-skills",
    "Map the tags to the sub-skills that the construct needs.",
    "Add questions for what is missing, or narrow the claim.",
    "State the construct", VALIDITY, "construct",
)  # fmt: skip
UNRELATED = Threat(
    "A score unrelated to outcomes",
    "Correlate scores with independent indicators.",
    "Read the answers on which the two part, and fix the rubric or the set.",
    "Import an indicator", VALIDITY, "indicators",
)  # fmt: skip
GOODHART = Threat(
    "Tuning to the benchmark",
    "The Goodhart gap, and score against outcome from version to version.",
    "Tune on other questions than you report on.",
    "Measure the Goodhart gap", VALIDITY, "goodhart",
)  # fmt: skip
POPULATION = Threat(
    "Population mismatch",
    "Compare the topic mix with production's, and test real queries for a shift.",
    "Report the re-weighted score, and add questions from real use.",
    "Give the production mix", VALIDITY, "population",
)  # fmt: skip
ITEMS = Threat(
    "Faulty questions",
    "Find questions that all pass, all fail, or weaker agents pass more often.",
    "Read them in Review; fix their references, or replace them.",
    "See the item analysis", VALIDITY, "items",
)  # fmt: skip
COPIES = Threat(
    "Copies in a corpus",
    "Scan training data for the questions' n-grams.",
    "Report the score on the unflagged questions.",
    "Scan a corpus", CONTAMINATION, "overlap",
)  # fmt: skip
FAMILIAR = Threat(
    "Familiarity with the questions",
    "Perplexity, Min-K% and order likelihood, against control questions.",
    "Use private or procedural questions for that model.",
    "Check a model's likelihood", CONTAMINATION, "likelihood",
)  # fmt: skip
ORDER = Threat(
    "Memorised answer order",
    "Ask with the options in other orders.",
    "Report the score over all orders.",
    "Check the answer order", CONTAMINATION, "order",
)  # fmt: skip
WORDING = Threat(
    "Memorised wording",
    "Compare the original wording with its accepted variants.",
    "Report the score on the variants.",
    "Compare the wordings", CONTAMINATION, "wording",
)  # fmt: skip
INFLATED = Threat(
    "Higher scores on flagged questions",
    "Compare scores on flagged and unflagged questions.",
    "Rank on the unflagged questions alone.",
    "Compare the scores", CONTAMINATION, "scores",
)  # fmt: skip
DATED = Threat(
    "Higher scores before the cutoff",
    "Compare scores on questions dated before and after each model's cutoff.",
    "Rank on a rolling window of later questions.",
    "State the cutoffs", CONTAMINATION, "window",
)  # fmt: skip
CANARY = Threat(
    "A leaked private split",
    "Ask a model to complete the canary that private files carry.",
    "Replace the private questions.",
    "Ask for the canary", CONTAMINATION, "private",
)  # fmt: skip
EXPOSED = Threat(
    "Exposed private questions",
    "Keep a record of which providers were sent them.",
    "Run them on your own machines, or treat them as public to that provider's later models.",
    "See who has seen them", CONTAMINATION, "private",
)  # fmt: skip


def assess(database: Database, scope: Scope, page: str | None = None) -> list[Assessed]:
    checked = {VALIDITY: _on_validity, CONTAMINATION: _on_contamination}
    if not (wanted := [check for name, check in checked.items() if page is None or fold(str(page)) == fold(name)]):
        raise JuryroomError(f"The page is {CONTAMINATION} or {VALIDITY}, not {quoted(str(page))}.")
    return [Assessed(threat, findings) for check in wanted for threat, findings in check(database, scope).items()]


def _on_validity(database: Database, scope: Scope) -> dict[Threat, list[Finding]]:
    """From one reading of the scores. It skips the tables and notes that only the checks' own pages show."""
    scores = scored.load(database, scope, findings_only=True)
    return {
        UNCOVERED: [construct.finding(scores)],
        UNRELATED: list(correlations.analyse(scores).findings),
        GOODHART: list(goodhart.analyse(scores).findings),
        POPULATION: list(population.analyse(scores).findings),
        ITEMS: list(items.findings(scores)),
    }


def _on_contamination(database: Database, scope: Scope) -> dict[Threat, list[Finding]]:
    """A guest's view has no private split, and so lacks the two threats to it."""
    found = {
        COPIES: overlap.findings(database, scope),
        FAMILIAR: likelihood_figures.findings(database, scope),
        ORDER: order_figures.findings(database, scope),
        WORDING: wording_gap.findings(database, scope),
        INFLATED: flagged.findings(database, scope),
        DATED: window.findings(database, scope),
    }
    if isinstance(database, Public):
        return found
    of_split = private.findings(database, scope)
    unasked = Finding(private.CANARY, "", "not checked", "No model has been asked for the canary.")
    return found | {CANARY: _of(of_split, private.CANARY) or [unasked], EXPOSED: _of(of_split, private.CHECK)}


def _of(findings: Sequence[Finding], check: str) -> list[Finding]:
    return [finding for finding in findings if finding.check == check]
