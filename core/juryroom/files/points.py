"""Verdicts on the points of a checklist, in a file of ratings."""

from collections import defaultdict
from dataclasses import replace

from juryroom.domain.records import Point
from juryroom.domain.scales import read_number
from juryroom.errors import quoted
from juryroom.files import limits
from juryroom.files.cells import plain
from juryroom.files.columns import Column, either, first_rows, groups
from juryroom.files.items import Items
from juryroom.files.tables import Problems, Table

# Among a question's `given` fields: its checklist is only the points that the file happens to rate.
RATED_POINTS = "rated points"


def with_roles(table: Table) -> Table:
    """A point is a text, so a column of numbers is something else. Beside points, `weight` and `points` weigh them."""
    if "point" not in table:
        return table
    cells = table.column("point").values
    if not table.chosen("point") and all(not cell or read_number(cell) is not None for cell in cells):
        return table.with_roles({table.roles.index("point"): ""})
    weights = [index for index in table.unknown() if table.plain(index) in ("weight", "points")]
    return table if "point_weight" in table else table.with_roles(dict.fromkeys(weights[:1], "point_weight"))


def with_points(table: Table, items: Items, problems: Problems) -> Items:
    """Where the file gives no checklists, a question's is the points that are rated, in the order of their rows."""
    rated, asked = items.point.where(bool), items.question
    problems.add_all(rated & items.pair, "has a point and a pair of answers; a point is met by one answer")
    if not rated.any() or "checklist" in asked.given:
        return items
    cells = table.column("point_weight")
    weights = cells.map(lambda cell: read_number(cell or "1"))
    unread = rated & weights.where(lambda weight: weight is None)
    problems.add_all(unread, lambda row: f"has the weight {quoted(cells[row])}, which is not a number")
    # A row may give its question's id and leave out the text.
    question = groups(
        either(asked.key.where(bool), asked.key, asked.text), *([] if all(asked.key.values) else [asked.history])
    )
    found: dict[int, dict[str, Point]] = defaultdict(dict)
    for row in first_rows(groups(Column(range(question.max() + 1), question), items.point, weights)).tolist():
        if rated[row] and not unread[row]:
            own, point = found[question[row]], Point(items.point[row], weights[row] or 0.0)
            if own.setdefault(plain(point.text), point).weight != point.weight:
                problems.add(row, f"gives the point {quoted(point.text)} another weight than an earlier row")
            if len(own) > limits.MOST_POINTS:
                problems.add(row, f"makes a checklist of more than {limits.MOST_POINTS:,} points")
                break
    checklist = Column(range(question.max() + 1), question).map(lambda code: tuple(found[code].values()))
    given = {*asked.given, "checklist", RATED_POINTS}
    return replace(items, question=replace(asked, given=given, checklist=checklist))
