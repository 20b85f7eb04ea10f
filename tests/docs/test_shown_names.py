"""The calls, flags and JSON keys that the docs show outside their examples exist as shown."""

import ast
import inspect
import re
import shlex

from commands import every_command
from juryroom import Workspace, stats
from paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
FOR_EVERY_COMMAND = {"--workspace", "--json", "--help", "--version"}


def quoted(text):
    return re.findall(r"`([^`]+)`", re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE))


def table_rows(text):
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in text.splitlines() if line.startswith("| `")]


def unpacked_keywords(function):
    """Those of `**options: Unpack[Options]`, where the module may import `Options` only for mypy."""
    if not (found := re.search(r"Unpack\[(\w+)\]", inspect.getsource(function))):
        return set()
    names, module = dict(inspect.unwrap(function).__globals__), inspect.getsource(inspect.getmodule(function))
    for line in re.findall(rf"^ +(from .* import .*\b{found[1]}\b.*)", module, re.MULTILINE):
        exec(line, names)
    return set(names[found[1]].__annotations__)


def mismatches(function, call):
    parameters = {name: one for name, one in inspect.signature(function).parameters.items() if name != "self"}
    for shown, name in zip(call.args, [*parameters, *[None] * len(call.args)], strict=False):
        if isinstance(shown, ast.Name) and shown.id != name:
            yield f"{shown.id} is not in the place shown"
    for name in {keyword.arg for keyword in call.keywords} - set(parameters):
        if name not in unpacked_keywords(function):
            yield f"there is no {name}"


def test_calls_have_the_parameters_shown():
    wrong, count = [], 0
    for text in quoted((ROOT / "docs" / "python.md").read_text(encoding="utf-8")):
        if (name := re.match(r"(\w+)\(.*\)$", text)) and name[1] != "help":
            call = ast.parse(text.replace(", …)", ")").replace("…", "...")).body[0].value
            function = getattr(Workspace, name[1], None) or getattr(stats, name[1])
            wrong += [f"{text}: {problem}" for problem in mismatches(function, call)]
            count += 1
    assert wrong == []
    assert count > 150


def flags_by_command():
    return {
        name: {flag for argument in one.assemble_argument_collection() for flag in argument.names}
        for name, one in every_command().items()
    }


def test_each_flag_in_the_reference_belongs_to_a_command_of_its_row():
    flags, wrong = flags_by_command(), []
    rows = table_rows(REFERENCE.partition("## Shared flags")[0])
    for commands, description in rows:
        words = {text.split()[0] for text in quoted(commands)}
        own = {flag for name in flags if name.split()[0] in words for flag in flags[name]}
        wrong += [(commands, flag) for flag in re.findall(r"--[a-z-]+", commands + description) if flag not in own]
    assert wrong == []
    assert len(rows) > 70


def test_each_flag_that_a_page_names_exists():
    known = FOR_EVERY_COMMAND.union(*flags_by_command().values())
    # That page also names the flags of its scripts.
    for page in (page for page in PAGES if page.name != "benchmarks.md"):
        ours = [text for text in quoted(page.read_text(encoding="utf-8")) if text.startswith(("--", "juryroom "))]
        assert set(re.findall(r"--[a-z][a-z-]+(?![\w-])", " ".join(ours))) - known == set(), page.name


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_json_has_the_keys_shown(cli, file, few_resamples):
    rows = [
        f"q{number},Q{number}?,{agent},{agent} says {number},{rater},{kind},{int((number + shift) % 5 > 1)}"
        for number in range(40)
        for agent in "xy"
        for rater, kind, shift in [("a", "judge", 0), ("b", "judge", 1), *((name, "human", 0) for name in "pqr")]
    ]
    ratings = file("\n".join(["id,question,agent,answer,rater,rater_kind,value", *rows]))
    assert cli("import", "ratings", ratings, "--set", "s")[0] == 0
    item = cli("disagreements", "--set", "s", "--json")[1][0]["item"]
    assert cli("rule", item, "pass", "--cause", "judge wrong", "--set", "s")[0] == 0
    runs = {
        "agreement": [""],
        "scores": [""],
        "disagreements": [""],
        "queues": [""],
        "causes": [""],
        "gate": [""],
        "corrected": ["", "--differences"],
        "alternative-test": [""],
        "overview": [""],
        "import": [f"ratings {ratings}", f"ratings {ratings} --preview"],
        "fix-reference": [f"{item} new"],
    }
    shown = {quoted(commands)[0]: gives for commands, gives in table_rows(REFERENCE.partition("## JSON")[2])}
    for command, ways in runs.items():
        given = [cli(command, *shlex.split(words), "--set", "s", "--json")[1] for words in ways]
        assert set(re.findall(r'"(\w+)"', shown[command])) - keys_in(given) == set(), command
