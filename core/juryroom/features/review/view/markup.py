"""Markdown, mathematics and JSON from users and models, as HTML.

Raw HTML, links and images stay the text that they were written as. So does whatever Markdown would drop or misread:
a price, a product such as 2*3*4, a table's surplus cell. Each rule here looks a bounded way ahead, so that time grows
in step with the text.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from juryroom.domain.elements import tag, text

# A longer text is shown whole, as it was written.
LONGEST_RENDERED = 50_000
_LONGEST_FORMULA, _DEEPEST = 2_000, 20
_JSON_LINE, _JSON_DEPTH = 90, 3

_MAY_BE_MARKUP = re.compile(r"[*_`$\\|~#]|^[ \t]*(?:[-+>]|\d+[.)] )|^(?: {4}|\t)", re.MULTILINE)
_CLOSERS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)", "$": "$"}
_OPENER = re.compile(r"\$\$|\\\[|\\\(|\$")
# As in "$3, or 4 in US$". A formula that starts with a digit has no word in it, except after a backslash.
_PRICE = re.compile(r"[\d.][^\\]*?(?:[\s/-][^\W\d_]{2}|[^\x00-\x7f]|\*\*)")
_LITERAL = re.compile(r"(?<=[0-9A-Za-z)])\*{1,2}(?=[0-9A-Za-z(])|__+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_PLAIN_TAGS = re.compile(r"</?p>|<br>")


@lru_cache(maxsize=512)
def _rendered(source: str) -> str | None:
    """None if it has no markup, or is nested so deep that the parser would drop a part."""
    tokens = _MARKDOWN.parse(source)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return None
    drawn: str = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    same = _PLAIN_TAGS.sub("", drawn).split() == escape(source, quote=False).replace('"', "&quot;").split()
    return None if same else drawn


def prose(source: str) -> str:
    """With the raw text beside it, if they differ. The style sheet shows one of the two."""
    drawn = _rendered(source) if len(source) <= LONGEST_RENDERED and _MAY_BE_MARKUP.search(source) else None
    return text(source) if drawn is None else tag("div", "jr-rich", drawn) + text(source, "jr-text jr-raw")


def data(source: str) -> str:
    """A tool's arguments or result: JSON is laid out for reading, and anything else is left as it is."""
    if len(source) <= LONGEST_RENDERED and source.lstrip().startswith(("{", "[")):
        try:
            laid_out = _laid_out(json.loads(source, parse_float=_Number, parse_int=_Number, object_pairs_hook=tuple), 0)
        except (ValueError, RecursionError):
            laid_out = source
        if laid_out != source:
            whole = laid_out.encode(errors="replace").decode()
            return text(whole, "jr-text jr-data jr-rich") + text(source, "jr-text jr-data jr-raw")
    return text(source, "jr-text jr-data")


class _Number(str):
    """As it was written, so that 1.10 stays 1.10."""


def _laid_out(value: object, depth: int) -> str:
    """An object is a tuple of pairs, which keeps a key that is repeated."""
    if isinstance(value, str):
        return value if isinstance(value, _Number) else f'"{value}"'
    if isinstance(value, tuple):
        ends, parts = "{}", [f"{key}: {_laid_out(inner, depth + 1)}" for key, inner in value]
    elif isinstance(value, list):
        ends, parts = "[]", [_laid_out(inner, depth + 1) for inner in value]
    else:
        return json.dumps(value)
    if depth >= _JSON_DEPTH or sum(map(len, parts)) <= _JSON_LINE:
        return ends[0] + ", ".join(parts) + ends[1]
    lines = "".join(f"\n{'  ' * (depth + 1)}{part}" for part in parts)
    return f"{ends[0]}{lines}\n{'  ' * depth}{ends[1]}"


def _formula_at(source: str, start: int, end: int) -> tuple[str, str] | None:
    """The opening sign and the LaTeX of a formula that starts here. Single dollars follow Pandoc's rule, and more."""
    if not (found := _OPENER.match(source, start, end)):
        return None
    opener, inside = found[0], found.end()
    close = source.find(_CLOSERS[opener], inside, min(end, inside + _LONGEST_FORMULA))
    if close < 0 or not (latex := source[inside:close]).strip():
        return None
    if opener == "$":
        beside = source[max(start - 1, 0) : start] + source[close + 1 : close + 2]
        touches = any(sign.isascii() and (sign.isalnum() or sign in "{$") for sign in beside)
        if touches or latex != latex.strip() or "\n" in latex or "`" in latex or _PRICE.match(latex):
            return None
    return opener, latex


def _inline_formula(state: StateInline, silent: bool) -> bool:
    if not (found := _formula_at(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("formula", "", 0)
        token.markup, token.content = found
    state.pos += 2 * len(found[0]) + len(found[1])
    return True


def _block_formula(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """A formula on lines of its own, which may look like a list or hold an empty line."""
    start = state.bMarks[line] + state.tShift[line]
    found = _formula_at(state.src, start, state.eMarks[end_line - 1])
    if not found or found[0] not in ("$$", "\\[") or "\n>" in found[1]:
        return False
    last = line + found[1].count("\n")
    if state.src[start + 4 + len(found[1]) : state.eMarks[last]].strip():
        return False
    if not silent:
        token = state.push("formula", "", 0)
        token.markup, token.content = found
        state.line = last + 1
    return True


def _literal(state: StateInline, silent: bool) -> bool:
    """The signs in 2*3*4 and __init__ are no emphasis."""
    if not (found := _LITERAL.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("text", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _even_table(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Markdown drops a row's surplus cells and makes up its missing ones, so a table with such a row stays text."""

    def cells(at: int) -> int:
        row = state.src[state.bMarks[at] + state.tShift[at] : state.eMarks[at]].strip()
        return len(_CELL_BORDER.findall(row.removeprefix("|").removesuffix("|"))) + 1 if "|" in row else 0

    if line < state.env.get("uneven_row", 0) or not table(state, line, end_line, True):
        return False
    if silent:
        return True
    columns, end = cells(line), line + 2
    while end < end_line and (count := cells(end)):
        if count != columns:
            state.env["uneven_row"] = end
            return False
        end += 1
    return table(state, line, end, False)


def _draw_formula(_: RendererHTML, tokens: Sequence[Token], at: int, *__: object) -> str:
    from juryroom.features.review.view.formulas import mathml

    opener, latex = tokens[at].markup, tokens[at].content
    return mathml(latex, block=opener in ("$$", "\\[")) or text(opener + latex + _CLOSERS[opener], "", "code")


def _draw_list_item(_: RendererHTML, tokens: Sequence[Token], at: int, *__: object) -> str:
    """With the number that it was given, which Markdown would replace."""
    return f'<li value="{int(tokens[at].info)}">' if tokens[at].info else "<li>"


_MARKDOWN = MarkdownIt("zero", {"breaks": True, "maxNesting": _DEEPEST})
_MARKDOWN.enable(["blockquote", "code", "fence", "heading", "hr", "list", "table"])
_MARKDOWN.enable(["backticks", "emphasis", "escape", "newline", "strikethrough"])
_MARKDOWN.block.ruler.at("table", _even_table, {"alt": ["paragraph"]})
_MARKDOWN.block.ruler.before("fence", "formula", _block_formula, {"alt": ["paragraph"]})
_MARKDOWN.inline.ruler.before("escape", "formula", _inline_formula)
_MARKDOWN.inline.ruler.before("emphasis", "literal", _literal)
_MARKDOWN.add_render_rule("formula", _draw_formula)
_MARKDOWN.add_render_rule("list_item_open", _draw_list_item)
