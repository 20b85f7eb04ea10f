"""The refusal of a file that reads in more than one way."""

import shlex

from juryroom.errors import JuryroomError


class Unsettled(JuryroomError):
    """`option` settles the `doubt`. The `advice` names its flag, so a form shows the doubt beside its own control."""

    def __init__(self, doubt: str, option: str = "", advice: str = "") -> None:
        super().__init__(f"{doubt} {advice}".strip())
        self.doubt, self.option = doubt, option


def column_flag(header: str, role: str = "") -> str:
    """As it is typed in a shell."""
    return f"--column {shlex.quote(f'{header}={role}')}"
