"""An answer as a judge is given it."""

from typing import NamedTuple

from juryroom.domain.messages import Messages


class Reply(NamedTuple):
    """Its final text, and its messages if it is more than one plain reply."""

    text: str
    messages: Messages = ()
