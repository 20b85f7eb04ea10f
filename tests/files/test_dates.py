from datetime import date, datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from juryroom import JuryroomError
from juryroom.files.dates import read_dates


def dated(*spellings, header="date written"):
    return f"question;{header}\n" + "".join(f"Q{n}?;{text}\n" for n, text in enumerate(spellings))


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-03-05", "2024/3/5", "2024.03.05", "20240305", "2024-03-05T23:10:00-08:00", "2024-03-05 00:00:00"),
        *("5 March 2024", "March 5th, 2024", "5-Mar-24", "Tue, 05 Mar 2024", "05.03.2024", "5.3.24"),
        *("45356", "1709596800000"),
    ],
)
def test_one_day_in_any_spelling(spelling):
    assert read_dates([spelling]) == {spelling: ("2024-03-05", "")}


@given(st.lists(st.dates(date(1990, 1, 1), date(2060, 1, 1))), st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d-%m-%Y"]))
def test_one_day_above_twelve_settles_a_column(days, form):
    spelled = {day.strftime(form): (day.isoformat(), "") for day in [*days, date(2024, 3, 25)]}
    assert read_dates(spelled) == spelled


def test_a_date_is_no_more_precise_than_it_was_given(workspace, file):
    workspace.import_questions(file(dated("2023", "March 2023", "2023-03", "", "n/a")), "s")
    assert list(workspace.questions("s").date_written) == ["2023", "2023-03", "2023-03", "", ""]


@pytest.mark.parametrize(
    ("spellings", "message"),
    [
        (["01/02/2024", "03/03/2024"], r'1 problem.*\n- row 2 has the date "01/02/2024", which may be day first or'),
        (["13/02/2024", "02/13/2024"], "dates of both kinds"),
        (["24-03-05"], "may start with its year"),
        (["2024-01-01", "31/02/2024"], 'row 3 has the date "31/02/2024", which cannot be read'),
        *(([text], "cannot be read") for text in ("soon", "5 March", "Mar-24", "12", "3/5", "2024-13-01", "2024-13")),
    ],
)
def test_an_unclear_date_names_its_row(workspace, file, spellings, message):
    with pytest.raises(JuryroomError, match=message):
        workspace.import_questions(file(dated(*spellings)), "s")


@pytest.mark.parametrize(("order", "day"), [("day-first", "2024-02-01"), ("month-first", "2024-01-02")])
def test_the_user_settles_the_order(workspace, file, order, day):
    workspace.import_questions(file(dated("01/02/2024", header="Date")), "s", dates=order)
    assert workspace.questions("s").date_written[0] == day


@pytest.mark.parametrize(("odd", "cause"), [("by hand", "cannot be read"), ("01/02/2024", "day first or month first")])
def test_a_vaguely_named_column_holds_up_no_import(workspace, file, odd, cause):
    note = workspace.import_questions(file(dated("2024-01-01", odd, header="created")), "s").notes[0]
    assert note.startswith('No dates were taken from "created": row 3')
    assert cause in note
    assert list(workspace.questions("s").date_written) == ["", ""]


@pytest.mark.parametrize("form", ["excel", "parquet"])
def test_typed_dates(workspace, tmp_path, form):
    path = tmp_path / ("a.xlsx" if form == "excel" else "a.parquet")
    getattr(pd.DataFrame({"question": ["A?", "B?"], "date": [datetime(2024, 1, 2, 9), None]}), f"to_{form}")(path)
    workspace.import_questions(path, "s")
    assert list(workspace.questions("s").date_written) == ["2024-01-02", ""]
