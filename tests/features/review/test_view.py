"""The one renderer of transcripts: what it draws, and what it must leave as text."""

import html
import re
import sys
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from juryroom.domain.messages import Message, ToolCall
from juryroom.domain.records import Point
from juryroom.domain.subject import Subject
from juryroom.features.review import conversation_html
from juryroom.features.review.view import markup
from juryroom.features.review.view.markup import data, prose

HOSTILE = [
    "<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "![a](http://x/a.png)", "[a](javascript:alert(1))",
    "<http://x>", "[a]: http://x", r"$\text{<img src=x>}$", r"$\href{http://x}{a}$", r"$\style{background:url(x)}{a}$",
    r"$\includegraphics{x}$", r'$\color{red" onclick="x}{a}$', r"$\text{&lt;b&gt;}$", '```"><b>\na\n```', "&lt;b&gt;",
    r"$\hspace{99999em}$", r"$\class{jr-raw}{a}$", "|a|\n|-|\n|<b>|",
]  # fmt: skip
SIGNS = ["*", "**", "$", "$$", "\\[", "\\]", "\n", "\n\n", "`", "> ", "- ", "1. ", "|", " ", "{", "}", "\\"]


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(source)

    def handle_starttag(self, name, attributes):
        self.tags.add(name)
        self.attributes.update(attributes)

    def handle_data(self, text):
        self.text += text


def rendered(source):
    """Without the raw text that lies beside it."""
    return Parsed(prose(source).split('<div class="jr-text jr-raw">')[0])


@pytest.mark.parametrize(
    "source",
    [
        "Tea is $3 and cake is $5.", "$3-$5, or $10/$20", "It costs $3, or 4 in US$.", "5$ and 6$", "echo $A/$B",
        "${HOME}/${USER}", "2*3*4 and (a+b)*(c+d)*2", "Call __init__ or a_b_c", "~5 to ~10", "<b>a</b> &amp; b",
        "![x](/a.png) [y](http://b)", "[1]: http://source", "$5万和$六", "a | b\n-|-\n1 | 2 | lost", "Total\n===",
    ],
)  # fmt: skip
def test_what_is_no_markup_stays_as_it_was_written(source):
    for lead in ("", "**Note** "):
        found = rendered(lead + source)
        assert " ".join(source.split()) in " ".join(found.text.split())
        assert found.tags <= {"div", "p", "br", "strong"}


@pytest.mark.parametrize(
    ("source", "tags"),
    [
        ("# Title\n- **a** *b* `c`", {"h1", "ul", "li", "strong", "em", "code"}),
        ("| a | b |\n|---|--:|\n| 1 | 2 |\nAfter", {"table", "th", "td", "p"}),
        ("```python\nif a < b: pass\n```", {"pre", "code"}),
        (r"So $\frac{1}{2}$, for $3.", {"math", "mfrac"}),
        (r"$2x + 3y$ and \(x^2\)", {"math", "msup"}),
        ("Thus\n\\[\n\\sqrt{a}\n- b\n\n\\]\nholds", {"math", "msqrt"}),
        (r"$$\begin{aligned} a &= \boxed{5} \\ b &= 2 \end{aligned}$$", {"mtable", "menclose"}),
    ],
)
def test_markup_is_drawn_and_the_raw_text_kept(source, tags):
    assert tags <= rendered(source).tags
    assert prose(source).endswith(f'jr-raw">{html.escape(source)}</div>')


def test_nothing_is_lost_or_renumbered():
    assert ("value", "7") in rendered("1. a\n7. b").attributes
    assert "rest" in rendered(r"$$50% \text{rest}$$").text
    assert "deep" in rendered("> " * 40 + "deep").text
    assert r"$x^{$" in rendered(r"*So* $x^{$").text
    laid_out = Parsed(data('{"a": 1.10, "a": "1", "b": "x\\ny \\u4e2d \\ud800", "c": [true, null]}')).text
    assert laid_out.startswith('{a: 1.10, a: "1", b: "x\ny 中 ?", c: [true, null]}')
    assert Parsed(data("[" * 5000)).text == "[" * 5000


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(HOSTILE + SIGNS), max_size=8).map("".join))
def test_no_text_becomes_an_element_that_runs_or_fetches(source):
    for one in (source, *HOSTILE):
        found = Parsed(prose(one) + data(one))
        assert not found.tags & {"script", "img", "a", "b", "style", "mglyph"}
        for name, value in found.attributes:
            assert name not in ("href", "src", "id") and not name.startswith("on") and "99999" not in value
            assert name != "style" or value.startswith("text-align:")


@pytest.mark.parametrize(
    "unit",
    ["$a ", "\\[\n", "$$\n", "\\(", "*a ", "_a*", "[", "`a``", "> ", "- ", "|a|\n|-|\n", "|-|-|\n", "$x^{", "~~a"],
)
def test_the_work_grows_in_step_with_the_text(unit):
    """Counted in calls, since a test may not be timed."""

    def calls(repeats):
        count = [0]
        sys.setprofile(lambda *_: count.__setitem__(0, count[0] + 1))
        try:
            markup._rendered.__wrapped__(unit * repeats + "\n|a|b|c|")
        finally:
            sys.setprofile(None)
        return count[0]

    calls(2)
    assert calls(400) < 5 * calls(100)


def test_a_table_cannot_multiply_its_cells_and_a_huge_text_is_shown_whole():
    wide = "|a" * 200 + "|\n" + "|-" * 200 + "|\n" + "|x\n" * 200
    assert len(prose(wide)) < 5 * len(wide)
    huge = "**a** " * markup.LONGEST_RENDERED
    assert Parsed(prose(huge)).text == huge


def steps(drawn):
    return [int(number) for number in re.findall(r'data-step="(\d+)"', drawn)]


def test_each_result_follows_its_call_and_keeps_its_number():
    calls = (ToolCall("first", "{}", "a"), ToolCall("second", "{}", "b"))
    said = (
        Message("system", "Be kind"), Message("user", "Hi"), Message("assistant", "", calls, "Hmm", "the-agent"),
        Message("tool", "B" * 500, call_id="b"), Message("tool", "Broke", call_id="a", error=True),
        Message("tool", "Stray", call_id="z"), Message("assistant", "Done", name="the-agent"),
    )  # fmt: skip
    drawn = conversation_html(Subject((said,), 1, (), "The goal", Point("Is rude", -2)))
    assert steps(drawn) == [1, 2, 3, 5, 4, 6, 7]
    text = Parsed(drawn).text
    order = ["−2", "Is rude", "Hi", "hidden from the agent", "The goal", "Answer", "first", "Broke", "second", "BBB"]
    assert [text.index(word) for word in order] == sorted(text.index(word) for word in order)
    assert re.findall(r'<summary class=""><span class="jr-role">([^<]*)', drawn) == [
        "System prompt",
        "Thinking",
        "Result",
    ]
    assert "the-agent" not in drawn and "the-agent" in conversation_html(Subject((said,), 1, agents=("x",)))


def test_a_pair_shares_its_question_unless_each_agent_had_its_own_prompt():
    asked, a, b = (Message("user", "Q1"), Message("assistant", "A1"), Message("user", "Q2")), "assistant", "system"
    assert steps(conversation_html(Subject(((*asked, Message(a, "x")),) * 2, 3))) == [1, 2, 3, 4, 4]
    own = ((Message(b, "p"), *asked, Message(a, "x")), (*asked, Message(a, "y")))
    assert steps(conversation_html(Subject(own, 3))) == [1, 2, 3, 4, 5, 1, 2, 3, 4]
    assert [Subject(own, 3).answer_start(one) for one in own] == [4, 3]
