from streamlit.testing.v1 import AppTest

from juryroom import Workspace
from juryroom.store.location import locate
from pages import labelled, press, ran, show, words

TAB = """
import pandas as pd
import streamlit as st
from juryroom import JuryroomError
from juryroom_studio.state import switching

def save():
    try:
        switching.shown().save_questions(pd.DataFrame({"question": ["Pending?"]}), "s")
    except JuryroomError as refusal:
        st.error(str(refusal))

switching.follow()
st.button("Save", on_click=save)
st.caption(f"The tab shows {switching.shown().path.name}")
"""


def tab():
    return ran(AppTest.from_string(TAB, default_timeout=60))


def asked(workspace):
    return list(workspace.questions("s").question)


def go(app, folder, button):
    labelled(app.text_input, "Folder")[0].set_value(str(folder))
    return press(app, button)


def test_after_a_switch_a_pending_edit_goes_where_it_was_made(filled, tmp_path):
    first, second = filled("First?"), filled("Second?", folder="other")
    waiting, app = tab(), show("workspace")
    assert "holds no workspace" in words(go(app, tmp_path / "typo", "Open"))
    assert "already holds" in words(go(app, second.path, "Create"))
    assert "question mark" in words(go(app, tmp_path / "why?", "Create"))
    assert (locate(), (tmp_path / "typo").exists()) == (first.path, False)

    assert f"Opened {second.path}" in words(go(app, second.path, "Open"))
    assert "no longer the one" in words(press(waiting, "Save"))
    assert (asked(first), asked(second)) == (["First?", "Pending?"], ["Second?"])
    assert "The tab shows other" in words(press(waiting, "Continue"))

    assert "0 sets" in words(go(app, tmp_path / "new", "Create"))
    ran(app.button(key=f"recent_{first.path}").click())
    assert locate() == first.path


def test_after_a_restore_a_pending_edit_goes_nowhere(filled):
    workspace = filled("First?")
    app = press(show("workspace"), "Keep one here")
    waiting = tab()
    workspace.restore_backup(workspace.backups().file[0])
    said = words(press(waiting, "Save"))
    assert "this was not stored" in said
    assert asked(Workspace()) == ["First?"]
    press(press(waiting, "Continue"), "Save")
    assert asked(Workspace()) == ["First?", "Pending?"]
    assert app.dataframe[0].value["Why"].tolist() == ["asked for"]


def test_the_page_asks_for_consent_and_shows_addresses_as_text(filled, server):
    workspace = filled("First?")
    workspace.save_agent("site", {"kind": "endpoint", "url": f"{server.url}/<b>x"})
    workspace.consent(False)
    app = show("workspace")
    assert any("&lt;b&gt;x" in element.proto.body for element in app.get("html"))
    assert "have not agreed" not in words(press(app, "Agree to all of these"))
    assert workspace.permissions().agreed.all()
    assert "have not agreed" in words(press(app, "Take my consent back"))


def test_no_form_is_filled_with_what_awaits_consent(filled, server):
    workspace = filled("First?")
    workspace.save_agent("site", {"kind": "endpoint", "url": server.url})
    workspace.consent(False)
    app = show("models", agent="site")
    assert [button.label for button in app.main.button] == ["Agree to all of these"]
    assert "Save" in [button.label for button in press(app, "Agree to all of these").button]
