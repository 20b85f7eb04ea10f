"""Definitions are checked, and come to the same stored text and the same spec as in earlier releases."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from juryroom import JuryroomError
from juryroom.domain.records import digest
from juryroom.models import definitions, settings, validation

DEFINITIONS = [
    (
        "agent",
        {"Model": " openai/x ", "max tokens": "20", "temperature": "0,5", "instructions": "A\r\nB ", "revision": 2},
    ),
    ("agent", {"kind": "Chain of thought", "model": "embedded/smollm2-135m", "temperature": 0, "max_tokens": None}),
    ("agent", {"kind": "react", "model": "openai/x", "tools": ["calculator", "", "calculator"], "max_steps": 3.0}),
    ("agent", {"model": "openai/x", "base_url": "http://127.0.0.1:1/v1/", "input_price": 1, "output_price": "2"}),
    ("agent", {"kind": "endpoint", "url": "http://127.0.0.1:1", "body": {"q": "$question"}, "key_variable": "MY_KEY"}),
    ("judge", {"model": "anthropic/x", "reference": False, "reasoning_effort": "low"}),
    ("judge", {"model": "anthropic/x", "reference": True, "instructions": "  "}),
    ("judge", {"kind": "regex", "pattern": " (\\d) "}),
    ("judge", {"kind": "numeric", "tolerance": 0.01}),
]
# Of each stored definition and its spec, as computed before pydantic checked them.
DIGESTS = [
    "f59bb3c8eb4d5e62",
    "ecf679d15843e380",
    "d1df9bad34b96470",
    "d083a172c38c7941",
    "5542a504a8325ab7",
    "8620dbcaf0854358",
    "2fdfcf2b89111c60",
    "dc4a65f07b7e3ee2",
    "6a4e71b8923da77c",
]


@pytest.mark.parametrize(("case", "expected"), list(zip(DEFINITIONS, DIGESTS, strict=True)))
def test_stored_versions_keep_their_ids(case, expected):
    role, given = case
    stored = definitions.clean(role, given, Path())
    assert digest(json.dumps(stored), definitions.to_spec(role, "n", stored).to_json()) == expected
    assert definitions.clean(role, stored, Path()) == stored


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"max_tokens": 2.5}, 'max_tokens must be a whole number, 1 or more, not "2.5"'),
        ({"max_tokens": True}, "max_tokens must be a whole number"),
        ({"max_tokens": 0}, "max_tokens must be a whole number"),
        ({"temperature": -1}, "temperature must be a number, 0 or more"),
        ({"temperature": "inf"}, "temperature must be a number"),
        ({"reference": "no"}, "reference must be true or false"),
        ({"reasoning_effort": "some"}, "reasoning_effort must be one of none, minimal"),
        ({"instructions": ["a"]}, "instructions must be a text"),
        ({"model": "./a\0b"}, "model must be a valid path"),
    ],
)
def test_a_refusal_names_the_setting_and_what_it_takes(given, message):
    with pytest.raises(JuryroomError, match=message):
        definitions.clean("judge", {"model": "openai/x"} | given, Path())


@pytest.mark.parametrize("given", [{"key_variable": "sk-secret"}, {"base_url": "http://me:sk-secret@127.0.0.1"}])
def test_a_refusal_never_repeats_a_key(given):
    with pytest.raises(JuryroomError) as refusal:
        definitions.clean("agent", {"model": "openai/x"} | given, Path())
    assert "secret" not in f"{refusal.value} {refusal.value.__context__}"


def test_every_setting_is_checked_and_explained():
    named = {
        name for role, kinds in settings.KINDS.items() for kind in kinds for name in settings.settings_of(role, kind)
    }
    assert named == set(validation._Settings.model_fields) == set(settings.SETTING_HELP)


def test_describing_a_model_loads_neither_pydantic_nor_dspy():
    code = "import sys, juryroom.models.actions, juryroom.features.definitions.offered; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "dspy"} & set(loaded)
