"""The refusal of a file that reads in more than one way."""

import shlex

from juryroom.errors import JuryroomError


class Ambiguous(JuryroomError):
    """`doubt` says what is ambiguous, and `option` what settles it. A form omits the `advice`, which names a flag."""

    def __init__(self, doubt: str, option: str = "", advice: str = "") -> None:
        super().__init__(f"{doubt} {advice}".strip())
        self.doubt, self.option = doubt, option


def column_flag(header: str, role: str = "") -> str:
    """The --column flag that gives a column this role, quoted for a shell."""
    return f"--column {shlex.quote(f'{header}={role}')}"
