"""The flags of what limits contamination."""

from typing import Any

from juryroom.cli.old_flags import command, group, key_flag, scoped, table_flags


def add(commands: Any) -> None:
    scoped(commands, "wording-gap", "whether each agent scores higher on the original wording than on its variants")
    command(commands, "flags", "list the contamination checks, with how many questions each has flagged")
    flagged = scoped(commands, "flagged-scores", "scores on flagged and unflagged questions, and the ranking without")
    flagged.add_argument(
        "--check",
        dest="checks",
        action="append",
        metavar="KIND[:SUBJECT]",
        help="one whose flags count; repeatable; default: all but order",
    )

    command(commands, "cutoffs", "list the dates on which the agents' training data ends")
    cutoff = command(commands, "set-cutoff", "state an agent's or a model's cutoff, for all sets", on_set=False)
    cutoff.add_argument("agent", metavar="AGENT")
    cutoff.add_argument("cutoff", metavar="DATE", help="2024, 2024-03 or 2024-03-05; none withdraws it")
    scoped(commands, "window-scores", "scores before and after each agent's cutoff, and the ranking after the latest")

    command(commands, "private-split", "the set's canary, and who has been sent its private questions")
    canary = command(commands, "ask-canary", "see whether a model can complete the set's canary")
    canary.add_argument("agent", metavar="MODEL")
    canary.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server for an openai/ model")
    key_flag(canary)

    command(commands, "templates", "list the templates of procedural questions")
    actions = group(commands, "template", "save, try, import or archive templates, or score on them", "ACTION")
    save = command(actions, "save", "add a template, or replace the one of its name", "template")
    preview = command(actions, "try", "print the questions that a template makes", "template", on_set=False)
    preview.add_argument("--seed", type=int, default=0, metavar="N")
    for parser in (save, preview):
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--question", required=True, metavar="TEXT", help="with variables in braces")
        repeated: dict[str, Any] = {"action": "append", "metavar": "TEXT"}
        parser.add_argument("--variable", dest="variables", required=True, help="as in a=2..20; repeatable", **repeated)
        parser.add_argument("--answer", required=True, metavar="FORMULA")
        parser.add_argument("--constraint", dest="constraints", help="as in a>b; repeatable", **repeated)
        parser.add_argument("--decimals", metavar="N", help="round the answer to so many places")
        parser.add_argument("--count", metavar="N", help="instances in each run (1)")
        parser.add_argument("--variant", dest="variants", action="append", nargs=2, metavar=("LEVEL", "TEXT"))
        parser.add_argument("--tag", dest="tags", action="append", metavar="TAG")
        parser.add_argument("--split", choices=["dev", "private"])
    importing = command(actions, "import", "add a file's templates", "template")
    importing.add_argument("file", metavar="FILE")
    table_flags(importing)
    command(actions, "archive", "take out a template and its instances", "template").add_argument(
        "name", metavar="NAME"
    )
    scoped(commands, "template-scores", "each agent's score on the templates, with an interval over templates")
