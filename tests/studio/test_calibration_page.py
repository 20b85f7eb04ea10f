from pages import labelled, press, ran, show, words

TRUTH = [i % 2 for i in range(120)]


def test_from_no_labels_to_a_status_beside_every_score(workspace, votes):
    votes(**{"<b>good</b>": TRUTH, "coin": [i // 2 % 2 for i in range(120)]})
    page = show("calibration")
    assert "No judge is tested yet" in words(page)
    assert "Nothing is corrected yet" in words(show("calibration", calibration="corrected"))
    assert "no spot-check yet" in words(show("calibration", calibration="spot-checks"))
    press(page, "Label 50")
    drawn = workspace.drawn("s")
    assert len(drawn) == 50 and labelled(show("calibration").button, "Label the 50 waiting")

    workspace.label("Ann", {row.item: TRUTH[int(row.question_id[1:])] for row in drawn.itertuples()}, "s")
    page = show("calibration")
    assert "After 50 sampled items: 1 trusted, 1 not trusted." in words(page)
    assert not any("<b>good" in element.proto.body for element in page.get("html"))
    assert "outside the corrected interval in" in words(show("calibration", calibration="corrected"))
    results = words(show("results", raters="coin"))
    assert "not trusted" in results and "good</b>" not in results

    ran(next(one for one in page.number_input if one.label != "Plus or minus").set_value(0.95))
    assert list(workspace.gate("s").status) == ["undecided", "not trusted"]


def test_a_second_draw_is_charted_beside_the_first(workspace, votes):
    for size, verdict in ((60, lambda i: i % 2), (120, lambda i: i // 2 % 2)):
        votes(judge=TRUTH[:size])
        assert ("trusted, new items unchecked" in words(show("results"))) == (size == 120)
        workspace.draw("s", count=60)
        drawn = workspace.drawn("s")[size - 60 :]
        workspace.label("Ann", {row.item: verdict(int(row.question_id[1:])) for row in drawn.itertuples()}, "s")
    page = show("calibration", calibration="spot-checks")
    assert "Drift: judge fell clearly" in words(page) and len(page.get("plotly_chart")) == 1
    assert "drifting" in words(show("results"))
