"""What a form needs to show a question or a rubric. The studio cannot import `juryroom.files` itself."""

import json
from collections.abc import Sequence

from juryroom.domain.chat_formats import read_messages, to_openai
from juryroom.domain.messages import Message, Messages
from juryroom.errors import counted
from juryroom.files.cells import join_list
from juryroom.files.checklists import read_checklist
from juryroom.files.questions import variant_column
from juryroom.files.rubrics import CriterionEntry

__all__ = ["CriterionEntry", "details", "history_cell", "join_list", "read_history", "variant_column"]


def read_history(cell: str) -> Messages:
    """The messages under `history` in a row of `Workspace.questions`."""
    return read_messages(json.loads(cell)) if cell else ()


def details(history: str, turns: Sequence[str], checklist: str) -> str:
    """What these cells of a row hold, in a few words: "system prompt, 2 earlier messages, 5 points"."""
    roles = [one.role for one in read_history(history)]
    counts = {
        "earlier message": len(roles) - roles.count("system"),
        "further turn": len(turns),
        "point": len(read_checklist(checklist)) if checklist else 0,
    }
    system = ["system prompt"] if "system" in roles else []
    return ", ".join([*system, *(counted(count, noun) for noun, count in counts.items() if count)])


def history_cell(messages: Sequence[Message]) -> str:
    return json.dumps(to_openai(messages), ensure_ascii=False) if messages else ""
