import re
import shutil
import subprocess
import sys
import typing

import pytest

from commands import every_command
from juryroom.cli.app import parse
from juryroom.cli.index import FEATURE_OF


def test_the_index_lists_every_command_under_its_feature():
    found = {name.split()[0]: one.default_command.__module__.split(".")[2] for name, one in every_command().items()}
    assert found == FEATURE_OF | {"studio": "serving", "completion": "app"}


def test_the_help_fits_a_screen_and_loads_no_library():
    script = "import sys; from juryroom.cli import main; main(['--help']); assert 'cyclopts' not in sys.modules"
    text = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert len(text.splitlines()) <= 50 and max(map(len, text.splitlines())) <= 80
    assert set(FEATURE_OF) <= set(text.replace(",", " ").split())


def test_every_command_has_help(cli):
    for name in every_command():
        code, out, _ = cli(*name.split(), "--help")
        assert code == 0 and f"juryroom {name}" in out


@pytest.mark.parametrize(
    ("typed", "meant"), [("scroes", "`scores`"), ("set renam a b", '"rename"'), ("scores --set s --tgas a", "--tags")]
)
def test_a_mistyped_name_suggests_the_nearest(cli, typed, meant):
    code, _, err = cli(*typed.split())
    assert code == 2 and f"Did you mean {meant}?" in err


def test_no_whole_number_is_rounded(cli):
    for name, one in every_command().items():
        for argument in one.assemble_argument_collection():
            if int in (argument.hint, *typing.get_args(argument.hint)):
                assert argument.parameter.converter, f"{name} {argument.name}"
    code, _, err = cli("run", "--set", "s", "--repeats", "1.5")
    assert code == 2 and "whole number" in err


def test_a_value_that_looks_like_json_or_a_flag_stays_text(cli, file):
    cli("import", "questions", file("question\nQ?"), "--set", "s")
    cli("tag", "q001", "--add", '["a", "b"]', "--add", "null", "--add", "- a b", "--set", "s")
    assert cli("questions", "--set", "s", "--json")[1][0]["tags"] == ['["a", "b"]', "null", "- a b"]
    assert cli("questions", "--set", "s", "--tag", "none", "--json")[1] == []


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_tab_completes_commands_and_flags(cli, file):
    script = file(cli("completion", "bash")[1], "completion.bash")

    def completed(*words):
        typed = f"COMP_WORDS=(juryroom {' '.join(words)}); COMP_CWORD={len(words)}"
        line = f'source {script}; {typed}; $(complete -p juryroom | grep -o "_[_a-z]*"); echo "${{COMPREPLY[@]}}"'
        return subprocess.run(["bash", "-c", line], capture_output=True, text=True, check=True).stdout.split()

    assert completed("disag") == ["disagreements"]
    assert completed("import", "rat") == ["ratings"]
    assert completed("scores", "--met") == ["--metric"]


def test_a_repeated_flag_keeps_every_value():
    tokens = "import ratings --column a=question FILE --column b= --raters x --raters y,z --set s"
    given = parse(tokens.split()).function
    assert given.args == ("FILE",)
    assert "columns={'a': 'question', 'b': ''}" in str(given.keywords) and "['x', 'y', 'z']" in str(given.keywords)
    for name, one in every_command().items():
        for argument in one.assemble_argument_collection():
            if argument.parse and not argument.children and re.search(r"\b(list|dict)\[", str(argument.hint)):
                assert argument.token_count()[1], f"{name} {argument.name}"
