"""All the checks on validity, from one reading of the scores."""

from juryroom.domain.findings import Finding
from juryroom.domain.scope import Scope
from juryroom.features.validity import construct, correlations, goodhart, items, population, scored
from juryroom.store.database import Database


def findings(database: Database, scope: Scope) -> list[Finding]:
    read = scored.of(database, scope, lenient=True)
    results = [check.analyse(database, read) for check in (construct, correlations, goodhart, population)]
    return [finding for result in (*results, items.analyse(read)) for finding in result.findings]
