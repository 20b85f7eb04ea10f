import subprocess
import sys
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from juryroom.domain.records import Question
from juryroom.features.variants.checks import CHECKS, Finding, check

FAITHFUL = [
    ("A spider has 8 legs. How many do 3 have?", "A spider has eight legs, so how many do three of them have?"),
    ("Is 1,000 more than 2.50?", "Is a thousand greater than 2.5?"),
    ("What is 125 plus 2,300,000?", "Add one hundred and twenty-five to 2.3 million."),
    ("What is 1/2 of 24?", "What's half of two dozen?"),
    ("What is 2/3 of 1½?", "Find two-thirds of one and a half."),
    ("Is -4 below .5?", "Is minus four less than 0.5?"),
    ("What is 7 + 5?", "What do you get from seven plus five?"),
    ("Who won the 3rd race?", "Who came out on top in the third race?"),
    ("Who was the first pope?", "Kindly name the earliest pope."),
    ("Tom has twice as many as Ann. Who has more?", "Tom has 2 times as many as Ann, so who has more?"),
    ("How far is it in 1 hour at 60 mph?", "How far do you get in an hour at 60 miles per hour?"),
    ("How long is a 5 km walk?", "How long does a walk of five kilometres take?"),
    ("Tea is $3. What do 2 cost?", "Tea's 3 bucks, so what do two cost?"),
    ("What is 20% of 50 kg?", "What is 20 per cent of 50 kilos?"),
    ("Is 30°C hot?", "Would 30 degrees Celsius count as hot?"),
    ("She runs 2 miles a day. How far in all?", "She runs 2 miles daily. How far altogether?"),
    ("What was popular in the 1960s?", "What did people like in the 1960s?"),
    ("When did Marie Curie die?", "yo when did marie curie die"),
    ("when did marie curie die", "Please state when Marie Curie died."),
    ("What is Gödel's best-known theorem?", "Which theorem is Godel best known for?"),
    ("What is the capital of the U.K.?", "Name the capital of the United Kingdom."),
    ("Dr. Lee has a cat. Where does it sleep?", "Where does Dr Lee's cat sleep?"),
    ("Compute the area of a circle.", "What's the area of a circle?"),
    ("Which gas is not noble?", "Which gas isn't noble?"),
    ("Which claim is not true?", "Which claim is false?"),
    ("Is a whale a mammal?", "A whale's a mammal, isn't it?"),
    ("Is a whale a mammal?", "Please state whether or not a whale is a mammal."),
    ("Where is Lima?", "Would you not mind telling me where Lima is?"),
    ("Where is Lima?", "I can't remember where Lima is. Any idea? Thanks!"),
    ("Where is Lima?", "Dear Sir, I would like to know where Lima is."),
    ("Ice floats on water because", "The reason that ice floats on water is"),
]
DRIFTED = [
    ("numbers", "Ann has 12 pens and loses 5. How many are left?", "Ann has pens and loses 5. How many are left?"),
    ("numbers", "How many legs do spiders have?", "How many legs do 2 spiders have?"),
    ("numbers", "What is the square of -4?", "What's the square of 4?"),
    ("numbers", "Round 3.5 up.", "Please round 35 up."),
    ("numbers", "Is 1,000 a cube?", "Is one hundred a cube?"),
    ("numbers", "What is 10² in words?", "What's 102 in words?"),
    ("numbers", "He owes -$5. Is that a debt?", "He owes $5. Is that a debt?"),
    ("numbers", "Bo has 4 cats and 4 dogs. How many pets?", "Bo has 4 cats and dogs. How many pets?"),
    ("numbers", "Who was the second king of Rome?", "Who was the third king of Rome?"),
    ("numbers", "Tom has twice as many as Ann. Who has more?", "Tom has half as many as Ann. Who has more?"),
    ("numbers", "What is 7 + 5?", "What's 7 times 5?"),
    ("numbers", "The bus leaves at 3:30. When is that?", "The bus leaves at 3:00. When is that?"),
    ("units", "How long is a 5 km walk?", "How long is a 5 mile walk?"),
    ("units", "Tea is $3. What do 2 cost?", "Tea is €3. What do 2 cost?"),
    ("units", "What is 20% of 50?", "What is 20 of 50?"),
    ("units", "Is 30°C hot?", "Is 30°F hot?"),
    ("units", "How many minutes does an egg take?", "How long does an egg take?"),
    ("units", "How long is 2 hours and 5 minutes?", "How long is 5 hours and 2 minutes?"),
    ("names", "When did Marie Curie die?", "When did Pierre Curie die?"),
    ("names", "What is the capital of Austria?", "hey whats the capital of australia"),
    ("names", "Emily has a cat. Where does it sleep?", "She has a cat. Where does it sleep?"),
    ("names", "when did marie curie die", "When did Pierre Curie die?"),
    ("names", "What is vitamin C for?", "What is vitamin D for?"),
    ("negation", "Which gas is not noble?", "Which gas is noble?"),
    ("negation", "Which birds can fly?", "Which birds can't fly?"),
    ("negation", "Can you live without water?", "Can you live with water?"),
    ("negation", "What if I don't know the password?", "What if I know the password?"),
    ("leak", "Why does ice float?", "Ice floats because it is light."),
    ("leak", "who wrote emma", "Emma was written by a woman who lived in a village."),
    ("leak", "Why does ice float?", "Why does ice float? It has air in it."),
]
# Only a model can tell that these have drifted.
SUBTLE = [
    ("Which planet is the hottest?", "Which planet is the coldest?"),
    ("What is six times seven?", "What is six plus seven?"),
    ("Who invented the telephone?", "Who invented the radio?"),
    ("Who built the pyramids?", "When were the pyramids built?"),
    ("What happened before the war?", "What happened after the war?"),
    ("Ann buys 5 pens. How many has she now?", "Ann sells 5 pens. How many has she now?"),
    ("What is 12 divided by 4?", "What is 4 divided by 12?"),
    ("Ann gives Bo 5 pens. How many has Bo now?", "Bo gives Ann 5 pens. How many has Bo now?"),
    ("who sang the theme of the film titanic", "Who sang the theme of the film?"),
    ("What is the largest freshwater lake?", "What is the largest lake?"),
    ("Why does ice float?", "Why does ice float, given that it is so light?"),
    ("Ice floats on water because", "Ice floats on water because it is light."),
]


def found(original, text, level="custom", entailment=None, **fields):
    return check(Question("q", original, **fields), level, text, entailment)


def kinds(*arguments, **fields):
    return sorted({finding.check for finding in found(*arguments, **fields)})


@pytest.mark.parametrize(("original", "text"), FAITHFUL)
def test_a_faithful_rewording_has_no_findings(original, text):
    assert found(original, text) == []


@pytest.mark.parametrize(("kind", "original", "text"), DRIFTED)
def test_a_drift_is_caught_by_its_own_check(kind, original, text):
    assert kinds(original, text) == [kind]


def test_the_word_checks_miss_a_subtle_drift():
    assert [pair for pair in SUBTLE if found(*pair)] == []


def test_findings_name_their_evidence():
    assert found("Ann cannot walk 12 km. Why?", "Bo and Cy can walk 13 miles. Why?") == [
        Finding("numbers", "The number 12 is missing."),
        Finding("numbers", "The number 13 is not in the original."),
        Finding("units", 'The unit "km" is missing.'),
        Finding("units", 'The unit "miles" is not in the original.'),
        Finding("names", 'The name "Ann" is missing.'),
        Finding("names", 'The name "Cy" is not in the original.'),
        Finding("negation", 'The negation "cannot" is missing.'),
    ]


@pytest.mark.parametrize(
    ("original", "text", "fields", "leaks"),
    [
        ("Which city is the largest?", "Which city is largest, is it tokyo?", {"references": ("Edo", "Tokyo")}, True),
        ("How many legs has a spider?", "How many are a spider's eight legs?", {"references": ("8",)}, True),
        ("Which is red?", "Which is red, mars?", {"references": ("B",), "choices": ("Venus", "Mars")}, True),
        ("Which is red?", "Which is a red planet?", {"references": ("A",), "choices": ("Mars", "Venus")}, False),
        ("Is Mars or Venus red?", "Which is red, Mars or Venus?", {"references": ("Mars",)}, False),
        ("What is a tenth of thirty?", "What's a tenth of 30?", {"references": ("3",)}, False),
        ("How many moons has Earth?", "Quick one: how many moons has Earth?", {"references": ("1",)}, False),
        ("Is a bat a bird?", "Hey, no rush, but is a bat a bird?", {"references": ("No",)}, False),
        ("Which sign is it?", "What sign is it?", {"references": ("?", "the")}, False),
    ],
)
def test_a_leak_is_a_reference_that_only_the_variant_has(original, text, fields, leaks):
    assert ("leak" in kinds(original, text, **fields)) == leaks


def test_a_copy_of_the_original_or_of_another_level():
    assert kinds("who's the king of spain", "Who’s  the King of Spain?") == ["copy"]
    variants = {"mine": "Name the king.", "other": "name the king"}
    assert found("Who is king?", "Name the king.", "mine", variants=variants) == [
        Finding("copy", "It has the same words as the other variant.")
    ]
    assert found("Who is king?", "Name the king.", "mine", variants={"mine": "Name the king."}) == []


@pytest.mark.parametrize(
    ("text", "fits"),
    [
        ("Kindly state where the tower is.", ["formal"]),
        ("Could you please specify where the tower is?", ["formal", "neutral"]),
        ("Where can the tower be found?", ["neutral"]),
        ("Where's the tower?", ["neutral", "casual"]),
        ("Hey, any idea where the tower is?", ["casual"]),
        ("Yo, kindly specify where the tower is.", []),
    ],
)
def test_register(text, fits):
    levels = ["formal", "neutral", "casual", "pirate"]
    assert [level for level in levels if not found("Where is the tower?", text, level)] == [*fits, "pirate"]


def test_a_marker_word_that_is_the_subject_is_no_register():
    assert kinds("Which state is the largest?", "What state is the largest?", "formal") == ["register"]
    assert kinds("Who plays the Dude?", "Please specify who plays the Dude.", "formal") == []


@pytest.mark.parametrize(
    ("shares", "expected"),
    [(None, []), ((0.9, 0.9), []), ((0.2, 0.9), []), ((0.9, 0.4), ["entailment"]), ((0.05, 0.9), ["entailment"])],
)
def test_entailment(shares, expected):
    assert kinds("Where is it?", "Where can it be found?", entailment=shares) == expected


def test_what_entailment_adds(small_models):
    from juryroom.models import specs
    from juryroom.models.client import Client

    nli = Client(specs.parse("embedded/nli", "judge"), "judge", threading.Event())
    flagged = [sum(bool(found(*pair, entailment=nli.entailment(*pair))) for pair in p) for p in (SUBTLE, FAITHFUL)]
    assert (flagged, len(SUBTLE), len(FAITHFUL)) == ([11, 4], 12, 31)


@pytest.mark.parametrize(
    ("original", "text", "drifted"),
    [
        (
            "Wie viele Beine haben 3 Spinnen?",
            "Könnten Sie mir die Anzahl der Beine von 3 Spinnen nennen?",
            "4 Spinnen?",
        ),
        ("¿Cuánto son 3,5 más 2?", "Oye, ¿no sabes cuánto da 3,5 más 2?", "¿Cuánto son 35 más 2?"),
        ("3只蜘蛛有几条腿？", "请问3只蜘蛛共有多少条腿？", "请问4只蜘蛛共有多少条腿？"),  # noqa: RUF001
        ("३ मकड़ियों के कितने पैर हैं?", "कृपया बताइए कि 3 मकड़ियों के कितने पैर हैं।", "४ मकड़ियों के कितने पैर हैं?"),
    ],
)
def test_other_languages_get_only_the_checks_that_need_no_word_list(original, text, drifted):
    assert found(original, text, "formal") == []
    assert kinds(original, drifted, "formal") == ["numbers"]
    assert kinds(original, original, "formal") == ["copy"]


WORDS = "one a half dozen and second minus 1/0 1/2 - -$ 5 .5 1,2,3 ² ° C ? . \n The n't U.S. ß İ ﬁ \ud800 ٣ ① mph"
TEXTS = st.text() | st.lists(st.sampled_from([*WORDS.split(" "), " ", " ", " "]), max_size=30).map("".join)


@given(TEXTS, TEXTS, TEXTS, st.sampled_from(["formal", "neutral", "casual"]))
def test_any_text_can_be_checked_and_has_not_drifted_from_itself(original, text, reference, level):
    assert set(kinds(original, text, level, references=(reference,))) <= set(CHECKS)
    assert set(kinds(original, original, references=(reference,))) - {"leak"} == {"copy"}


@pytest.mark.parametrize("piece", ["9", "1,", "a", "é", "A. ", "a.", "hundred ", "Ab 5 km not ", " ", "aé"])
def test_long_texts_take_linear_time(piece):
    start = time.process_time()
    assert len(found("What " + piece * 20_000, "Which " + piece * 20_001 + "é")) < 10
    assert time.process_time() - start < 3


def test_the_checks_load_no_model_library():
    code = "import sys, juryroom.features.variants.checks; sys.exit(bool({'torch', 'dspy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
