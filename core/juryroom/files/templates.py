"""Template files: a row for each template."""

from juryroom.domain.records import LEVELS
from juryroom.files.formats import Source
from juryroom.files.reading import read_table
from juryroom.files.tables import Layout, Reading, Record, Table, plain_name

_NAMES = {
    "question": ("question", "question_text", "prompt", "text"),
    "name": ("name", "template", "template_name", "id"),
    "variables": ("variables", "vars"),
    "answer": ("answer", "formula", "answer_formula"),
    "constraints": ("constraints", "constraint", "where"),
    "decimals": ("decimals", "decimal_places"),
    "count": ("count", "instances"),
    "variants": ("variants",),
    "tags": ("tags", "tag"),
    "split": ("split",),
}


def read_templates(source: Source, reading: Reading) -> tuple[str, dict[str, Record], list[str]]:
    """The file's name, each row's settings under its place in words, and notes."""
    table = read_table(source, Layout(_NAMES, ["question"], refine=_with_variants), reading)
    rows = {}
    for row, number in enumerate(table.numbers):
        cells = {role: table.column(role)[row] for role in table.roles if role in _NAMES or role.startswith("variant:")}
        variants = {role.removeprefix("variant:"): cells.pop(role) for role in list(cells) if role not in _NAMES}
        rows[f"row {number}"] = cells | ({"variants": variants} if any(variants.values()) else {})
    return table.name, rows, table.report()


def _with_variants(table: Table) -> Table:
    """Their columns are named as in a question file."""
    roles = {}
    for index in table.indexes(""):
        header = table.headers[index]
        if (level := plain_name(header)) in LEVELS:
            roles[index] = f"variant:{level}"
        elif header.lower().startswith("variant:"):
            roles[index] = f"variant:{header.partition(':')[2].strip()}"
    return table.with_roles(roles)
