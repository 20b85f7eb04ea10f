"""Files of pairs that number their answers 1 and 2, and give the winner by its number."""

from collections.abc import Callable, Sequence

from juryroom.domain.scales import fold, read_number, write_number
from juryroom.errors import Ambiguous, JuryroomError, listed
from juryroom.files.columns import Column, Mask, either
from juryroom.files.tables import Table, plain_name

_SIDES = ("A", "B", "tie")
_NUMBERED = {"answer": ("answer", "output", "response"), "agent": ("agent", "generator", "model", "system")}


def numbered_pairs(table: Table) -> Table:
    """AlpacaEval has `output_1` and `output_2`, with `generator_1` and `generator_2`."""
    free = {table.plain(index): index for index in table.indexes("")}
    for role, stems in _NUMBERED.items():
        for stem in stems:
            wanted = f"{role}_a" not in table and (role == "answer" or "answer_a" in table)
            if wanted and "answer" not in table and {f"{stem}1", f"{stem}2"} <= free.keys():
                table = table.with_roles({free[f"{stem}1"]: f"{role}_a", free[f"{stem}2"]: f"{role}_b"})
    return table


def read_sides(table: Table, values: Column[str], pair: Mask) -> tuple[Column[str], list[str]]:
    """The verdicts, with A, B or tie in the rows of a `pair`; and notes for the user."""
    if not pair.any():
        return values, []
    if said := table.reading.sides:
        return either(pair, values.map(_as_said(said)), values), []
    numbers = {number for value in values.take(pair).values if (number := read_number(value)) is not None}
    if not numbers:
        return values, []
    # Where the answers' columns are numbered 1 and 2, a 0 names neither.
    numbered = "answer_b" in table and plain_name(table.header("answer_b")).endswith("2")
    named = numbers - {0} if numbered else numbers
    if not (all(1 <= number <= 2 for number in named) and (max(numbers) > 1 or (numbered and numbers == {1}))):
        raise Ambiguous(
            f"{table.name} has the verdicts {listed(map(write_number, sorted(numbers)))} on pairs, which do not show "
            "which answer won.",
            "sides",
            "Give the values for the first answer, the second, and a tie if there is one, as in --sides 1,2,0.",
        )

    def side(value: str) -> str:
        number = read_number(value)
        return value if number is None else "tie" if number in (0, 1.5) else _SIDES[number > 1.5]

    notes = ["Took the verdict 1 as a win for the first answer, and 2 for the second."]
    notes += [f"Took {write_number(tie)} as a tie." for tie in sorted(numbers & {0.0, 1.5})]
    if numbers - {0, 1, 1.5, 2}:
        notes.append("A number between 1 and 2 counts for the nearer answer, so the win rate is not a weighted one.")
    return either(pair, values.map(side), values), notes


def _as_said(said: Sequence[str]) -> Callable[[str], str]:
    def plain(value: str) -> float | str:
        return fold(value) if (number := read_number(value)) is None else number

    sides = dict(zip(map(plain, map(str, said)), _SIDES, strict=False))
    if not 2 <= len(said) == len(sides):
        raise JuryroomError("The sides are two or three different values: for the first answer, the second, and a tie.")
    return lambda value: sides.get(plain(value), value)
