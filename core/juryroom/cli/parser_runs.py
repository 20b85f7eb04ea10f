"""The flags of the commands for agents, judges, runs and studies."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from typing import Any

from juryroom.cli.old_flags import (
    assignment,
    command,
    encoding_flag,
    force_flag,
    group,
    key_flag,
    positive,
    removal_flags,
    send_private_flag,
)
from juryroom.models import definitions, setting_help
from juryroom.models.specs import Role


def add(commands: Any) -> None:
    models = command(commands, "models", "list the saved agents and judges, or one's versions", on_set=False)
    models.add_argument("name", nargs="?")
    _saved(commands, "agent")
    _saved(commands, "judge")

    words = "have agents answer and judges rate; the same command again finishes what is missing"
    _options(run := command(commands, "run", words))
    run.epilog = "--agent imported judges the answers that were imported, and --agent imported/NAME one agent's."
    run.add_argument("--dry-run", action="store_true", help="only print the calls, tokens and cost that it would take")
    command(commands, "runs", "list a set's runs")
    resume = _numbered(commands, "resume", "make a run's missing and failed calls")
    resume.add_argument("--only-failed", action="store_true", help="only those that failed")
    resume.add_argument("--max-cost", type=float, metavar="USD", help="a new spending cap")
    resume.add_argument("--timeout", type=float, metavar="SECONDS", help="a new timeout")
    resume.add_argument("--base-url", metavar="URL", help="the server's right address; it goes on as a new run")
    key_flag(resume)
    send_private_flag(resume, None)
    resume.add_argument("--scheduler", metavar="ADDRESS", help="make the calls on this Dask cluster")
    for waiting in (run, resume):
        waiting.add_argument("--background", action="store_true", help="return at once; the run goes on")
    _numbered(commands, "pause", "pause a run once its calls under way have ended")
    _numbered(commands, "stop", "the same as pause")
    _numbered(commands, "cancel", "end a run at once and for good, keeping its results")
    _numbered(commands, "status", "a run's progress, cost, latest answers and failed calls")

    studies = group(commands, "study", "save a run as a file, or run one and check its score", "ACTION")
    save = command(studies, "save", "write a run's settings as TOML, with its questions beside it", "study")
    save.add_argument("out", metavar="OUT.toml")
    save.add_argument("--private", action="store_true", help="allow private questions in the files")
    force_flag(save)
    check = command(studies, "run", "run a study; exits with 3 if a score misses its threshold", "study", on_set=False)
    check.add_argument("file", metavar="FILE")
    encoding_flag(check, "a question file")
    check.epilog = "The flags override the file."
    for parser in (save, check):
        _options(parser)
        parser.add_argument("--min-score", type=float, metavar="S", default=SUPPRESS, help="each agent must reach this")
        parser.add_argument(
            "--compare", choices=["value", "low"], default=SUPPRESS, help="the score, or its interval's low end"
        )
        parser.add_argument(
            "--max-unscored", type=float, metavar="SHARE", default=SUPPRESS, help="of items with no score (0.1)"
        )


def _numbered(commands: Any, name: str, words: str) -> ArgumentParser:
    parser = command(commands, name, words, on_set=False)
    parser.add_argument("number", type=int, metavar="RUN")
    return parser


def _options(parser: ArgumentParser) -> None:
    """Those left out stay unset, so that RunOptions or a study's file gives their values."""

    def flag(name: str, metavar: str, words: str, **more: Any) -> None:
        parser.add_argument(f"--{name}", metavar=metavar, help=words, default=SUPPRESS, **more)

    for role, default in (("agent", "the two small SmolLM2 models"), ("judge", "containment, NLI and flan-t5")):
        flag(
            role,
            "MODEL",
            f"a model or a saved {role}; repeatable; default: {default}",
            dest=f"{role}s",
            action="append",
        )
    flag("rubric", "NAME", "correctness (default), discovery, pairwise or your own")
    flag("base-url", "URL", "an OpenAI-compatible server for the openai/ models")
    key_flag(parser, SUPPRESS)
    send_private_flag(parser, SUPPRESS)
    flag("concurrency", "N", "calls at once to each provider (8)", type=int)
    flag("provider-concurrency", "PROVIDER=N", "one provider's own; repeatable", type=_limit, action="append")
    flag("repeats", "N", "answers to each wording (1)", type=int)
    flag("judge-repeats", "N", "verdicts of each served judge on each item (1)", type=int)
    flag("limit", "N", "only the first N questions", type=int)
    parser.add_argument(
        "--no-variants", dest="variants", action="store_false", default=SUPPRESS, help="only the original wordings"
    )
    flag("after", "DATE", "only the questions dated after this, such as a model's cutoff")
    parser.add_argument(
        "--no-fresh", dest="fresh", action="store_false", default=SUPPRESS, help="keep the templates' last instances"
    )
    flag("temperature", "T", "the agents'", type=float)
    flag("judge-temperature", "T", "the served judges' (0)", type=float)
    flag("max-tokens", "N", "longest answer", type=int)
    flag("judge-max-tokens", "N", "longest reply of a served judge", type=int)
    flag("max-cost", "USD", "stop before the run has spent more than this", type=float)
    flag("timeout", "SECONDS", "the longest that a whole reply, or an agent's code, may take (300)", type=float)
    flag("scheduler", "ADDRESS", "make the calls on this Dask cluster")


def _limit(text: str) -> tuple[str, int]:
    try:
        provider, number = assignment(text)
    except ArgumentTypeError:
        raise ArgumentTypeError("needs a provider and a number, as in anthropic=4") from None
    return provider, positive(number)


def _saved(commands: Any, role: Role) -> None:
    actions = group(commands, role, f"save, try, archive or delete {'an' if role == 'agent' else 'a'} {role}", "ACTION")
    save = command(actions, "save", f"save the {role} as these flags describe it, as a new version", role, on_set=False)
    kinds = list(definitions.KINDS[role])
    save.add_argument("--kind", choices=kinds, default=kinds[0], help=f"default: {kinds[0]}")
    for name in definitions.every_setting(role):
        words = setting_help.SETTINGS[name][2].replace("%", "%%")
        if name == "reference":
            save.add_argument("--no-reference", dest=name, action="store_false", help="hide the reference answers")
        elif name in definitions.LISTS:
            save.add_argument(f"--{name[:-1]}", dest=name, action="append", metavar="NAME", help=f"{words}; repeatable")
        else:
            save.add_argument(f"--{name.replace('_', '-')}", help=words)
    words = "ask it one question" if role == "agent" else "have it judge three answers"
    trial = command(actions, "try", f"{words}, and show the exact prompt", role, on_set=role == "judge")
    trial.add_argument("--base-url", metavar="URL", help="for a model that is named directly")
    key_flag(trial)
    send_private_flag(trial)
    if role == "agent":
        trial.add_argument("--question", metavar="TEXT", default=SUPPRESS)
    else:
        trial.add_argument("--rubric", metavar="NAME", default="correctness")
        trial.add_argument("--criterion", metavar="C", help="default: the rubric's first")
    archive = command(actions, "archive", "offer it no longer", role, on_set=False)
    removal_flags(delete := command(actions, "delete", "delete every version, if nothing uses it", role, on_set=False))
    for parser in (save, trial, archive, delete):
        parser.add_argument("name")
