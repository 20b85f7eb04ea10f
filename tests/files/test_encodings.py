"""Bytes become text by their byte-order mark, the encoding given, or UTF-8, in every reader."""

import io
import json

import pytest

from juryroom import JuryroomError

WORDS = {"windows-1251": "Река", "windows-1250": "Łódź", "windows-1252": "Café", "gbk": "长江", "shift_jis": "富士山"}
WORD = WORDS["windows-1251"]
LOG = {"doc_id": 0, "doc": {"question": WORD}, "target": "x", "arguments": [["Q", {}]], "resps": [["x"]]}
READERS = {
    "import questions": ("a.csv", f"question\n{WORD}"),
    "import answers": ("a.jsonl", f'{{"question": "{WORD}", "response": "x"}}'),
    "import ratings": ("a.tsv", f"question\trater\tvalue\n{WORD}\tj\t1"),
    "import results": ("a.jsonl", json.dumps(LOG | {"filtered_resps": ["x"], "em": 1}, ensure_ascii=False)),
    "template import": ("a.csv", f"name,question,variables,answer\nt,{WORD} {{n}},n=1..9,n"),
}


@pytest.mark.parametrize("encoding", [*WORDS, "utf-16le"])
def test_no_encoding_is_guessed(workspace, file, encoding):
    word = WORDS.get(encoding, "plain")
    path = file(f"question,reference\nWhich?,{word}\n".encode(encoding))
    with pytest.raises(JuryroomError, match=r"not UTF-8 text.*--encoding.*encoding="):
        workspace.import_questions(path, "s")
    assert workspace.sets().empty
    workspace.import_questions(path, "s", encoding=encoding)
    assert workspace.questions("s").references[0] == [word]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16le", "utf-16be"])
def test_a_byte_order_mark_outranks_the_encoding_given(workspace, file, encoding):
    workspace.import_questions(file(f"\ufeffquestion\n{WORD}".encode(encoding)), "s", encoding="windows-1252")
    assert list(workspace.questions("s").question) == [WORD]


def test_pasted_text_is_text_already(workspace):
    workspace.import_questions(io.StringIO(WORD), "s", encoding="windows-1252")
    assert list(workspace.questions("s").question) == [WORD]


@pytest.mark.parametrize(("encoding", "message"), [("klingon", "no encoding"), ("shift_jis", "not shift_jis text")])
def test_an_encoding_that_does_not_fit_is_refused(workspace, file, encoding, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.import_questions(file(b"question\n\x81 ?"), "s", encoding=encoding)


@pytest.mark.parametrize("command", READERS)
def test_each_command_has_the_flag_that_it_names(workspace, cli, file, command):
    name, content = READERS[command]
    typed = [*command.split(), file(content.encode("cp1251"), name), "--set", "s"]
    code, _, errors = cli(*typed)
    assert code == 1 and "--encoding" in errors
    assert cli(*typed, "--encoding", "windows-1251")[0] == 0
    assert workspace.questions("s").question[0].startswith(WORD)


def test_rubrics_indicators_and_queries(workspace, cli, file, votes):
    votes(a=[1, 0])
    rubric = f'name = "{WORD}"\n[[criteria]]\nname = "c"\nscale = "1-5"\ndescription = "d"'
    for command, name, content in (
        ("import rubric", "r.toml", rubric),
        ("indicators --set s --import", "i.csv", f"agent,{WORD}\nbot,1"),
        ("population --set s --import", "q.csv", f"query,topic,{WORD}" + "\nWhy?,sky,1" * 20),
    ):
        typed = [*command.split(), file(content.encode("cp1251"), name)]
        code, _, errors = cli(*typed)
        assert code == 1 and "--encoding" in errors
        code, out, errors = cli(*typed, "--encoding", "windows-1251")
        assert code == 0 and WORD in out + errors, errors


@pytest.mark.parametrize(
    ("setting", "flags"), [('encoding = "windows-1251"', []), ("", ["--encoding", "windows-1251"])]
)
def test_a_study_says_how_its_questions_are_read(workspace, cli, file, setting, flags):
    file(f'question,reference\nWhich?,"{WORD}\nriver"'.encode("cp1251"), "q.csv")
    file("def answer(question):\n    return 'river'", "bot.py")
    study = 'questions = "q.csv"\nagents = ["bot.py:answer"]\njudges = ["rule/contains"]\n'
    assert "--encoding" in cli("study", "run", file(study, "s.toml"))[2]
    study += f"[import]\n{setting}\n"
    assert "under [import], as references =" in cli("study", "run", file(study, "s.toml"), *flags)[2]
    assert cli("study", "run", file(study + 'references = "several"', "s.toml"), *flags)[0] == 0
    assert workspace.questions("s").references[0] == [WORD, "river"]
