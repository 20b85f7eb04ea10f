from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame, estimates_in
from juryroom.stats import Comparison

WHOLE = Estimate(0.68, -0.0001, 0.75, 1200)
BARE = Estimate(0.5, None, None, 1, "one question")
UNDEFINED = Estimate(None, None, None, 0, "no score")


def test_an_estimate_as_text():
    assert str(WHOLE) == "0.680 (0.000 to 0.750), n = 1,200"
    assert WHOLE.as_text("z.0%", named=True, unit="item") == "68% (95% interval 0% to 75%; 1,200 items)"
    assert [one.as_text() for one in (BARE, UNDEFINED)] == ["0.500 (no interval: one question)", "undefined (no score)"]
    assert [one.as_text(why=False) for one in (BARE, UNDEFINED)] == ["0.500 (no interval)", "undefined"]


def test_estimates_come_back_from_a_frame_as_they_went_in():
    gap = Comparison(0.1, 0.0, 0.2, 30, p=0.04)
    frame = estimate_frame([({"p": None}, one) for one in (WHOLE, BARE, UNDEFINED, gap)], ["p"], {"p": "Float64"})
    assert estimates_in(frame) == [WHOLE, BARE, UNDEFINED, gap.plain()]
    assert frame.p.fillna(1).tolist() == [1, 1, 1, 0.04]
    assert estimate_frame([], ["p"], {"p": "Float64"}).dtypes.iloc[:4].tolist() == ["Float64"] * 4
