"""The findings of all the validity checks, from one reading of the scores."""

from juryroom.domain.findings import Finding
from juryroom.domain.scope import Scope
from juryroom.features.validity import construct, correlations, goodhart, items, population
from juryroom.features.validity.scored import load
from juryroom.store.database import Database


def findings(database: Database, scope: Scope) -> list[Finding]:
    """It skips the tables and notes that only the checks' own pages show."""
    scored = load(database, scope, findings_only=True)
    results = correlations.analyse(scored), goodhart.analyse(scored), population.analyse(scored)
    return [construct.finding(scored), *(one for result in results for one in result.findings), *items.findings(scored)]
