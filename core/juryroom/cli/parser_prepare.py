"""The flags of the commands that prepare a study: files, questions, variants and rubrics."""

from argparse import ArgumentParser
from typing import Any

from juryroom.cli.old_flags import (
    assignment,
    command,
    encoding_flag,
    force_flag,
    group,
    key_flag,
    names,
    positive,
    removal_flags,
    send_private_flag,
    table_flags,
)


def add(commands: Any) -> None:
    _imports(group(commands, "import", "import questions, answers, ratings, another tool's results, or a rubric"))
    _exports(group(commands, "export", "export questions, answers, ratings, rulings or a rubric"))
    _questions(commands)
    _variants(group(commands, "variants", "draft, check, accept and reject formality variants", "ACTION"))
    levels = command(commands, "levels", "list a set's formality levels, or replace them")
    levels.add_argument("levels", nargs="*", metavar="NAME[=DESCRIPTION]", help="all the levels, in order")
    levels.add_argument(
        "--rename", type=assignment, action="append", default=[], metavar="OLD=NEW", help="its variants go with it"
    )
    command(commands, "rubrics", "list the rubrics", on_set=False)
    rubric = command(commands, "rubric", "show a rubric, or delete it", on_set=False)
    rubric.add_argument("name")
    action = rubric.add_mutually_exclusive_group()
    action.add_argument("--history", action="store_true", help="what changed in each version")
    action.add_argument("--delete", action="store_true", help="every version, if no set or run uses it")
    removal_flags(rubric, "with --delete: go ahead")
    _version(rubric)


def _imports(kinds: Any) -> None:
    questions = command(kinds, "questions", "add or update questions", "import")
    answers = command(
        kinds, "answers", "add answers made elsewhere, to be judged with `run --agent imported`", "import"
    )
    ratings = command(kinds, "ratings", "add ratings, long or wide, with their questions and answers", "import")
    results = command(kinds, "results", "add a log of Inspect AI, promptfoo, lm-eval or Label Studio", "import")
    for parser in (questions, answers, ratings, results):
        parser.add_argument("file", help="a path, or - for standard input")
        parser.add_argument("--preview", action="store_true", help="show how it is read, and store nothing")
    for parser in (questions, answers, ratings):
        table_flags(parser)
        parser.add_argument("--no-header", dest="header", action="store_false", help="the columns are named 1, 2, …")
        parser.add_argument(
            "--key-type", choices=["text", "letter", "from-0", "from-1"], help="how a reference names a choice"
        )
        parser.add_argument(
            "--references", choices=["one", "several"], help="in a cell with lines, semicolons or a Python list"
        )
    questions.add_argument("--dates", choices=["day-first", "month-first"], help="how to read 01/02/2024")
    for parser in (answers, results):
        parser.add_argument("--agent", metavar="NAME", help="who answered, if the file does not say")
    answers.add_argument("--agents", type=names, metavar="A,B", help="the columns of a file with one for each agent")
    ratings.add_argument("--rubric", metavar="NAME", help="the rubric whose criteria and scales the raters used")
    ratings.add_argument("--sides", type=names, metavar="A,B,TIE", help="the verdicts for each side of a pair")
    ratings.add_argument("--people", type=names, metavar="A,B", help="the raters who are people")
    for parser in (ratings, results):
        parser.add_argument(
            "--scale", help="pass/fail, pairwise, 1-5, 'poor<fair<good' or a,b,c; NAME=1-5 for one criterion"
        )
        parser.add_argument("--criterion", help="the name of the file's one criterion")
        parser.add_argument("--raters", type=names, metavar="A,B", help="only these raters, or columns of a wide file")
        parser.add_argument(
            "--selection", choices=["complete", "random", "picked"], help="how people's items were chosen"
        )
    rubric = command(
        kinds, "rubric", "add a rubric, or a new version of one, from TOML or JSON", "import", on_set=False
    )
    rubric.add_argument("file")
    rubric.add_argument("--name", help="default: the name in the file, else the file's")
    for parser in (results, rubric):
        encoding_flag(parser)


def _exports(kinds: Any) -> None:
    for kind in ("questions", "answers", "ratings", "rulings"):
        export = command(kinds, kind, f"write the set's {kind}", "export")
        export.add_argument("out", help="ends in .csv, .tsv, .xlsx, .json, .jsonl or .parquet")
        export.add_argument("--private", action="store_true", help="include the private questions")
        force_flag(export)
        if kind != "questions":
            export.add_argument("--stale", action="store_true", help="also those of questions edited or archived since")
    rubric = command(kinds, "rubric", "write a rubric", "export", on_set=False)
    rubric.add_argument("out", help="ends in .toml or .json")
    rubric.add_argument("--name", required=True)
    force_flag(rubric)
    _version(rubric)


def _questions(commands: Any) -> None:
    listing = command(commands, "questions", "list or search a set's questions")
    listing.add_argument("--search", default="", metavar="WORDS", help="all of them, in any field")
    listing.add_argument("--tag")
    listing.add_argument("--type", choices=["free text", "numeric", "multiple choice"])
    listing.add_argument("--archived", action="store_true", help="the archived ones instead")
    tag = command(commands, "tag", "add or remove tags, or change the split, of several questions")
    tag.add_argument("ids", nargs="*", metavar="ID")
    tag.add_argument("--search", metavar="WORDS", help="instead of ids: the questions that hold these words")
    for flag in ("--add", "--remove"):
        tag.add_argument(flag, action="append", default=[], metavar="TAG", help="repeatable")
    for parser in (listing, tag):
        parser.add_argument("--split", choices=["dev", "private"])
    archive = command(commands, "archive", "take questions out of a set, keeping their data")
    restore = command(commands, "restore", "bring back archived questions, or an earlier version")
    for parser in (archive, restore):
        parser.add_argument("ids", nargs="+", metavar="ID")
    _version(restore)
    command(commands, "history", "a question's versions, and what changed in each").add_argument("id")
    command(commands, "duplicates", "the questions that are nearly the same as another")
    command(commands, "agents", "list a set's agents")


def _variants(actions: Any) -> None:
    helps = {
        "list": "each question's variants and drafts, with what the checks found",
        "generate": "draft the variants that are missing or rejected, and check them",
        "accept": "accept the drafts that passed the checks",
        "reject": "reject these questions' drafts and variants, or with --flagged the flagged drafts",
        "write": "write or edit one variant, which accepts it",
        "check": "check the entailment of the variants that lack it",
        "progress": "how far drafting or checking has got",
        "stop": "stop drafting or checking, keeping what is done",
    }
    parsers = {name: command(actions, name, words, "variants") for name, words in helps.items()}
    for name in ("list", "generate", "accept", "reject"):
        parsers[name].add_argument("ids", nargs="*", metavar="ID", help="default: every question")
        parsers[name].add_argument("--level", dest="levels", action="append", metavar="LEVEL", help="repeatable")
    parsers["list"].add_argument("--flagged", action="store_true", help="only those that failed a check")
    parsers["reject"].add_argument("--flagged", action="store_true", help="only the drafts that failed a check")
    parsers["accept"].add_argument("--all", action="store_true", help="also those that did not pass")
    for name in ("id", "level", "text"):
        parsers["write"].add_argument(name)
    generate = parsers["generate"]
    generate.add_argument("--model", metavar="MODEL", help="default: an embedded one, which needs no key")
    generate.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server for an openai/ model")
    key_flag(generate)
    send_private_flag(generate)
    generate.add_argument("--concurrency", type=int, metavar="N", default=8, help="calls at once to a served model (8)")
    for name in ("generate", "check"):
        parsers[name].add_argument("--background", action="store_true", help="return at once; the work goes on")


def _version(parser: ArgumentParser) -> None:
    parser.add_argument("--at", dest="version", type=positive, metavar="VERSION", help="default: the newest")
