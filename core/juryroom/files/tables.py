"""A file as columns of text, and which field each column holds."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from juryroom.domain.scales import fold
from juryroom.errors import MOST_LISTED, Ambiguous, JuryroomError, listed, quoted, refuse_rows
from juryroom.files.cells import split_list, split_tags
from juryroom.files.columns import Column, Mask, Rows, constant, joined

# The role of a column that the user left out. One that merely has no known name has the role "".
IGNORED = "ignored"
# The role of a column about which the user must be asked.
UNCLEAR = "unclear"
TAG_ROLES = ("tags", "topic")

# An object of a JSON file, a Parquet row, or the like.
Record = dict[str, Any]


def plain_name(header: str) -> str:
    """`Question ID`, `questionId` and `question_id` are one name."""
    return re.sub(r"[\W_]+", "", fold(header))


@dataclass(frozen=True)
class Reading:
    """What the user says of a file. `columns` gives a column's field, or None to leave it out.

    `key_type` is how a reference names a choice, `references` whether a cell holds `one` or `several`, and `sides`
    the verdicts that mean the first answer of a pair, the second, and a tie.
    """

    columns: Mapping[str, str | None] | None = None
    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    key_type: str | None = None
    references: str | None = None
    sides: Sequence[str] | None = None


class ReadingOptions(TypedDict, total=False):
    """The fields of `Reading`, as keywords of a method."""

    columns: Mapping[str, str | None] | None
    header: bool
    sheet: str | None
    encoding: str | None
    key_type: str | None
    references: str | None
    sides: Sequence[str] | None


@dataclass(frozen=True)
class Table:
    """A file's `columns` of text, with the field (`role`) that each holds. `numbers` are the rows' numbers in the file.

    An `ambiguity` about the columns refuses the import, but still lets a preview show them.
    """

    name: str
    headers: Sequence[str]
    numbers: Rows
    columns: Sequence[Column[str]]
    roles: Sequence[str] = ()
    notes: Sequence[str] = ()
    reading: Reading = field(default_factory=Reading)
    ambiguity: Ambiguous | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    def indexes(self, role: str) -> list[int]:
        return [index for index, own in enumerate(self.roles) if own == role and self.headers[index]]

    def unknown(self) -> list[int]:
        """The columns that have no role, and are not empty."""
        return [index for index in self.indexes("") if any(self.columns[index].values)]

    def plain(self, index: int) -> str:
        return plain_name(self.headers[index])

    def chosen(self, role: str) -> list[str]:
        """The headers of the columns to which the user gave this role."""
        said = set(map(plain_name, self.reading.columns or ()))
        return [self.headers[index] for index in self.indexes(role) if self.plain(index) in said]

    def header(self, role: str) -> str:
        return self.headers[self.roles.index(role)]

    def column(self, role: str) -> Column[str]:
        return self.columns[self.roles.index(role)] if role in self else constant("", len(self))

    def columns_of(self, role: str) -> list[Column[str]]:
        return [column for column, own in zip(self.columns, self.roles, strict=True) if own == role]

    def entries(self, role: str) -> Column[tuple[str, ...]]:
        """A list field, which may be spread over several columns."""
        split = split_tags if role in TAG_ROLES else split_list
        if len(columns := self.columns_of(role)) < 2:
            return (columns[0] if columns else self.column(role)).map(split)
        return joined(*columns).map(lambda cells: tuple(entry for cell in cells for entry in split(cell)))

    def take(self, keep: Mask) -> "Table":
        if keep.all():
            return self
        return replace(self, numbers=self.numbers[keep], columns=[column.take(keep) for column in self.columns])

    def with_roles(self, roles: Mapping[int, str]) -> "Table":
        return replace(self, roles=[roles.get(index, role) for index, role in enumerate(self.roles)])

    def in_order(self, indexes: Sequence[int]) -> "Table":
        """With these columns in this order, in the places that they hold between them."""
        moved = dict(zip(sorted(indexes), indexes, strict=True))
        order = [moved.get(index, index) for index in range(len(self.headers))]
        return replace(self, headers=[self.headers[i] for i in order], columns=[self.columns[i] for i in order])

    def with_column(self, index: int, column: Column[str]) -> "Table":
        return replace(self, columns=[*self.columns[:index], column, *self.columns[index + 1 :]])

    def with_field(self, role: str, column: Column[str]) -> "Table":
        """With these cells for a field. One that the file has no column for gets a column with no header."""
        if role in self:
            return self.with_column(self.roles.index(role), column)
        return replace(self, headers=[*self.headers, ""], roles=[*self.roles, role], columns=[*self.columns, column])

    def asking(self, indexes: Sequence[int], question: str, advice: str) -> "Table":
        """With these columns marked as unclear. Only the first question is kept: its answer may settle the next."""
        if self.ambiguity:
            return self
        unclear = self.with_roles(dict.fromkeys(indexes, UNCLEAR))
        return replace(unclear, ambiguity=Ambiguous(question, "columns", advice))

    def taking(self, index: int, role: str, what: str) -> "Table":
        """With a role for this column, and a note that it was taken as `what`."""
        return self.with_roles({index: role}).noting(f"Took the column {quoted(self.headers[index])} as {what}.")

    def problems(self) -> "Problems":
        return Problems(self.name, self.numbers)

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=[*self.notes, *notes])

    def report(self) -> list[str]:
        """What the user should know of the reading, ending with the columns that were not used."""
        unused = [quoted(self.headers[index]) for index in self.indexes("")]
        return [*self.notes, *([f"Columns not used: {listed(unused)}."] if unused else [])]


@dataclass(frozen=True)
class Layout:
    """For each field, the headers that mean it, best first. A header row has one of the `required` fields, or one
    `holding` messages from which `refine` takes it.

    Several columns may hold a field in `repeatable`. The functions deal with what one kind of file has of its own:
    `refine` gives roles to further columns, `flatten` makes plain records of a nested one and says how,
    `headless` gives the roles of a file with no header (`sure` if the user said so), and `loose` reads text
    that is no table.
    """

    names: Mapping[str, Sequence[str]]
    required: Sequence[str]
    repeatable: Collection[str] = ()
    refine: Callable[[Table], Table] = lambda table: table
    flatten: Callable[[Record], tuple[list[Record], list[str]]] | None = None
    headless: Callable[[Sequence[Sequence[str]], bool], list[str] | None] = lambda rows, sure: None
    loose: Callable[[str, str], tuple[list[tuple[int, Record]], list[str]]] | None = None
    holding: Collection[str] = ()

    def roles(self, headers: Sequence[str], chosen: Mapping[str, str | None] | None = None) -> list[str]:
        """The field in each column: as chosen, or else by its name."""
        given = {plain_name(header): self._field(role) for header, role in (chosen or {}).items()}
        plain = [plain_name(header) for header in headers]
        roles = [given.get(name, "") for name in plain]
        free = {name: index for index, name in enumerate(plain) if not roles[index]}
        for role, names in self._plain_names.items():
            if role not in roles and (name := next((name for name in names if name in free), None)):
                roles[free.pop(name)] = role
        return roles

    def fit(self, cells: Sequence[str], chosen: Mapping[str, str | None] | None = None) -> int:
        """How many fields this row names, or 0 if it cannot be the header."""
        # A long cell is no name, and would take long to compare.
        roles = self.roles([cell[:200] for cell in cells], chosen)
        return sum(map(bool, roles)) if set(roles) & {*self.required, *self.holding} else 0

    def check(self, table: Table) -> None:
        """Refuse a table that lacks what every file of this kind needs."""
        name, found = table.name, listed(quoted(header, 30) for header in table.headers)
        counts = Counter(plain_name(header) for header in table.headers)
        if absent := [header for header in table.reading.columns or () if plain_name(header) not in counts]:
            raise JuryroomError(f"{name} has no column {quoted(absent[0])}. Its columns seem to be {found}.")
        if not any(role in table for role in self.required):
            wanted = self.required[0]
            raise Ambiguous(
                f"{name} has no {wanted} column.{f' Its columns seem to be {found}.' if found else ''}",
                "columns",
                f'Name that column "{wanted}" in a header row, or choose it: --column NAME={wanted}.',
            )
        used = (header for header, role in zip(table.headers, table.roles, strict=True) if role not in ("", IGNORED))
        if twice := [header for header in used if plain_name(header) and counts[plain_name(header)] > 1]:
            raise JuryroomError(f"{name} has two columns named {quoted(twice[0])}. Rename or remove one.")
        if table.ambiguity:
            raise table.ambiguity
        for role, count in Counter(table.roles).items():
            if count > 1 and role not in ("", IGNORED, *self.repeatable):
                both = listed(quoted(table.headers[index]) for index in table.indexes(role))
                raise JuryroomError(f"Only one column can hold the {role}. Choose one of {both}.")
        if not len(table):
            raise JuryroomError(f"{name} has a header but no rows.")

    def _field(self, role: str | None) -> str:
        if not role or role == IGNORED:
            return IGNORED
        by_alias = {name: own for own, names in reversed(self._plain_names.items()) for name in names}
        if found := (by_alias | {plain_name(own): own for own in self.names}).get(plain_name(role)):
            return found
        raise JuryroomError(f"A column cannot hold {quoted(role)}. The fields are: {', '.join(self.names)}.")

    @cached_property
    def _plain_names(self) -> dict[str, list[str]]:
        return {role: [plain_name(name) for name in names] for role, names in self.names.items()}


@dataclass
class Problems:
    """Collects what is wrong with a file's rows, and puts only the first few into words.

    A cause continues "row 7", unless it starts with "rows" and names them itself.
    """

    name: str
    numbers: Rows
    _count: int = 0
    _first: list[tuple[int, str]] = field(default_factory=list)

    def add(self, row: int, cause: str) -> None:
        self._count += 1
        self._first = sorted([*self._first, (int(self.numbers[row]), cause)])[:MOST_LISTED]

    def add_all(self, rows: Mask, cause: str | Callable[[int], str]) -> None:
        found = np.flatnonzero(rows)
        for row in found[:MOST_LISTED].tolist():
            self.add(row, cause if isinstance(cause, str) else cause(row))
        self._count += len(found[MOST_LISTED:])

    def add_causes(self, causes: Column[str]) -> None:
        """For each row whose cause is not empty."""
        self.add_all(causes.where(bool), causes.__getitem__)

    def refuse(self) -> None:
        refuse_rows(self.name, [about_row(number, cause) for number, cause in self._first], self._count)


def about_row(number: int, cause: str) -> str:
    return cause if cause.startswith("rows ") else f"row {number}{'' if cause[0] == ':' else ' '}{cause}"
