import re

import pandas as pd

from pages import labelled, press, ran, show, words


def test_columns_are_mapped_in_the_preview(workspace):
    app = show("questions")
    ran(app.file_uploader[0].set_value(("riddles.csv", b"Riddle;Meaning\nWhat has keys?;piano", "text/csv")))
    assert "has no question column" in words(app)
    ran(labelled(app.selectbox, "Riddle")[0].set_value("question"))
    assert 'Columns not used: "Meaning"' in words(app)
    ran(labelled(app.selectbox, "Meaning")[0].set_value("references"))
    assert workspace.sets().empty
    press(app, "Import")
    assert workspace.questions("riddles").references[0] == ["piano"]


def upload(content, name="a.csv"):
    return ran(show("questions").file_uploader[0].set_value((name, content, "text/csv")))


def test_an_encoding_is_chosen_by_how_the_text_reads(workspace):
    app = upload("question,reference\nRiver?,Ока".encode("cp1251"))
    assert "not UTF-8" in words(app) and "--encoding" not in words(app)
    shown = []
    for encoding in ("windows-1252", "windows-1251"):
        ran(labelled(app.selectbox, "Encoding")[0].set_value(encoding))
        shown.append(app.code[0].value)
    assert shown == ["River?,Îêà", "River?,Ока"]
    press(app, "Import")
    assert workspace.questions("a").references[0] == [shown[1].partition(",")[2]]


def test_each_doubt_is_put_with_a_control_and_no_flag(workspace):
    app = upload(b'question,answer,pred\nMetal?,"Sn\ntin",oak')
    assert "which column" in words(app) and "--column" not in words(app)
    assert [labelled(app.selectbox, name)[0].value for name in ("answer", "pred")] == [None, None]
    ran(labelled(app.selectbox, "pred")[0].set_value("answer"))
    assert "several lines" in words(app) and app.button(key="import_go").disabled
    ran(labelled(app.radio, "Such a cell holds")[0].set_value("several"))
    assert labelled(app.radio, "Such a cell holds")[0].value == "several"
    press(app, "Import")
    assert workspace.questions("a").references[0] == ["Sn", "tin"]


def test_imported_answers_become_the_agents_of_the_next_run(workspace):
    app = show("questions")
    ran(app.file_uploader[0].set_value(("out.csv", b"question,gold,model,output\nSky?,blue,bot,Blue", "text/csv")))
    assert "1 answer added." in words(press(app, "Import"))
    assert show("runs").multiselect(key="run_Agents").value == ["imported/bot"]


def test_search_duplicates_and_the_archive(workspace):
    workspace.save_questions(pd.DataFrame({"question": ["Who wrote Emma?", "Why?", "who wrote emma"]}), "s")
    app = show("questions")
    ran(labelled(app.text_input, "Search")[0].set_value("emma"))
    assert list(app.dataframe[0].value.id) == ["q001", "q003"]
    ran(app.segmented_control[0].set_value("Near-duplicates"))
    press(app, "Archive q003")
    assert list(workspace.questions("s").id) == ["q001", "q002"]
    ran(app.segmented_control[0].set_value("Archived"))
    press(app, "Restore all 1 question")
    assert len(workspace.questions("s")) == 3


def test_a_variant_shows_its_changes_and_findings_and_can_be_rejected(workspace):
    row = {"question": "What is 2 <b> 3?", "formal": "Kindly state what is 2 <b> 4."}
    workspace.save_questions(pd.DataFrame([row]), "s")
    app = show("variants")
    assert re.findall(r"<ins[^>]*>(.*?)</ins>", words(app)) == ["Kindly state ", "4."]
    assert "The number 3 is missing." in words(app)
    assert "Passed" not in words(app)
    press(app, "Reject")
    assert workspace.questions("s").formal[0] == ""
    press(app, "Accept")
    assert workspace.questions("s").formal[0] == row["formal"]


def test_a_large_set_checks_its_accepted_variants_on_screen_and_counts_the_flagged_when_asked(workspace):
    rows = [{"question": f"What is {n} plus 1?", "formal": f"Kindly state what {n} plus 1 is."} for n in range(1001)]
    for row in (rows[2], rows[-1]):
        row["formal"] = "Kindly state the sum."
    workspace.save_questions(pd.DataFrame(rows), "s")
    app = show("variants")
    assert app.segmented_control[0].options[-1] == "Flagged"
    assert "The number 2 is missing." in words(app)
    assert labelled(app.button, "Check the meaning of 1,001")
    ran(app.segmented_control[0].set_value("Flagged"))
    flagged = int((workspace.variants("s").checks == "flagged").sum())
    assert app.segmented_control[0].options[-1] == f"Flagged · {flagged}"
    assert "The number 1000 is missing." in words(app)


def test_a_rubric_is_written_edited_and_taken_back(workspace):
    def type_in(label, text, place=0):
        ran(labelled([*app.text_input, *app.text_area], label)[place].set_value(text))

    app = press(show("rubrics"), "New rubric")
    type_in("Name", "Tutor")
    assert "criterion 1: It needs a name" in words(press(app, "Save"))
    type_in("Criterion", "clarity")
    type_in("The question that a rater answers", "Clear?")
    type_in("Levels, lowest first", "poor")
    assert "Give a range" in words(app)
    type_in("Levels, lowest first", "poor, fine")
    type_in("Level fine", "Easy")
    type_in("Levels, lowest first", "poor, good")
    press(app, "Add an anchor")
    type_in("Answer", "Um")
    ran(labelled(app.selectbox, "Deserves")[0].set_value("poor"))
    assert "Saved as version 1" in words(press(app, "Save"))
    first = {"name": "clarity", "scale": "poor<good", "description": "Clear?", "levels": {"good": "Easy"}}
    assert workspace.rubric("tutor") == [first | {"anchors": [{"value": "poor", "answer": "Um"}]}]

    press(app, "Edit")
    assert "Saved as version 1" in words(press(app, "Save"))
    press(app, "Edit")
    press(app, "Remove")
    assert "Saved as version 2" in words(press(app, "Save"))
    assert workspace.rubric("tutor") == [first | {"anchors": []}]
    press(app, "Go back to this")
    assert workspace.rubric("tutor") == workspace.rubric("tutor", version=1)
