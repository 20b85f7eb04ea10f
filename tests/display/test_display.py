import pickle
import re
from dataclasses import dataclass
from html.parser import HTMLParser

import pandas as pd
import pytest

from juryroom.display import displayable
from juryroom.domain.estimate import Estimate

HOSTILE = "<img src=http://x.invalid/a onerror=alert(1)>\x1b[2J"


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, {"class": "", **dict(attributes)}))

    def handle_data(self, data):
        self.text += "" if self.tags[-1][0] == "style" else f"{data}\n"


@pytest.fixture
def rated(workspace, few_resamples):
    rows = [
        {"id": n, "question": f"{n} {HOSTILE}", "agent": agent, "answer": f"{agent} {HOSTILE}", "cost": n / 100}
        | {"rater": rater, "rater_kind": kind, "value": (n + shift) % (2 + len(agent) % 3) > 0, "reason": HOSTILE}
        for n in range(20)
        for agent in (HOSTILE, "bots")
        for rater, kind, shift in ((f"judge {HOSTILE}", "judge", 0), ("Ana", "human", n < 4))
    ]
    workspace.import_ratings(rows, "s")
    return workspace


def test_results_show_their_figures_keep_text_as_text_and_fetch_nothing(rated):
    scores, board, both = rated.scores("s"), rated.leaderboard("s"), rated.compare("bots", HOSTILE, "s")
    agreement, confusion, first = rated.agreement("s"), rated.confusion("s"), scores.iloc[0]
    score = f"{first.value:.3f} ({first.low:.3f} to {first.high:.3f})"
    for result, wanted in [
        (scores, score),
        (board, score),
        (both, both.difference.as_text()),
        (agreement, agreement.alpha.as_text()),
        (agreement.alpha, f"n = {agreement.alpha.n}"),
        (confusion, confusion.kappa.as_text()),
        (rated.gate("s"), "Each judge's kappa with people"),
        (rated.formality("s"), "Formality on correct"),
        (rated.costs("s"), "0.095 ("),
        (rated.overview("s"), "Can I trust the scores on correct?"),
        (rated.threats("s"), "not checked"),
        (rated.case(rated.ratings("s")["item"][0], "s"), "Ana"),
        (rated.preview_import(rated.answers("s"), "s"), "0 answers added, 40 already there."),
        (rated.import_answers([{"question": "New?", "answer": "Yes", HOSTILE: 1}], "t"), "1 answer added."),
        (rated.rankings("s"), "Rankings"),
    ]:
        page = Page(result)
        assert wanted in page.text
        assert not {tag for tag, _ in page.tags} & {"img", "script", "link", "iframe"}
        assert not re.search(r"url\(|@import", result._repr_html_())
        assert wanted in str(result) and "\x1b" not in str(result)


def test_the_chart_places_each_figure_on_the_scale(rated):
    scores = rated.scores("s")
    tags = Page(scores).tags
    left, right = [float(own["x1"]) for _, own in tags if own["class"] == "jr-guide"][:2]
    marks = [own for _, own in tags if own["class"] in ("jr-interval", "jr-dot")]
    placed = [(float(own[x]) - left) / (right - left) for own in marks for x in ("x1", "x2", "cx") if x in own]
    assert placed == pytest.approx(scores[["low", "high", "value"]].to_numpy(float).ravel(), abs=0.001)


def test_a_frame_of_figures_is_still_a_data_frame(rated):
    scores = rated.scores("s")
    assert type(scores[["agent"]]) is pd.DataFrame
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(scores)), scores)
    del scores["low"]
    assert "bots" in Page(scores).text


def test_a_new_result_type_needs_no_view():
    @dataclass(frozen=True)
    class NewThing:
        sentence: str
        rate: Estimate
        other: Estimate
        rows: pd.DataFrame
        size: int
        notes: tuple[str, ...]

    figures = Estimate(0.12, 0.08, 0.17, 200, questions=50), Estimate(None, None, None, 0, "no labels")
    result = displayable(NewThing("It fell.", *figures, pd.DataFrame({"k": range(50)}), 1200, ("Mind this.",)))
    for shown in (Page(result).text, str(result)):
        for words in ("New thing", "It fell.", "0.120 (0.080 to 0.170)", "200 from 50 questions", "size: 1,200"):
            assert words in shown
        assert "undefined (no labels)" in shown and "The first 40 of 50 rows" in shown and "Mind this." in shown
