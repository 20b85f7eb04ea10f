"""Drive the studio's pages without a browser."""

import html
import json
from pathlib import Path

from streamlit import config
from streamlit.testing.v1 import AppTest

import juryroom_studio

# As in the studio. A full collection of garbage after each drawing can take longer than the drawing.
config.set_option("runner.postScriptGC", False)


def show(page, **query):
    app = AppTest.from_file(str(Path(juryroom_studio.__file__).parent / "app" / "shell.py"), default_timeout=60)
    app.query_params.update(query)
    return ran(app.switch_page(f"../pages/{page}/{page}.py"))


def ran(thing):
    app = thing.run()
    assert not app.exception
    return app


def press(app, label):
    return ran(next(button for button in app.button if button.label == label).click())


def desk(app):
    """The HTML of the panes and of the line above them, after the item's id. Not the item that is sent ahead."""
    shown = [json.loads(one.proto.json) for one in app.get("bidi_component") if one.proto.component_name == "panes"]
    return " ".join(part for one in shown for part in (one["top"], *one["panes"].values()))


def words(app):
    """All the text on a page, as a reader sees it."""
    drawn = [element.proto.body for element in app.get("html")] + [bar.proto.text for bar in app.get("progress")]
    drawn.append(desk(app))
    said = [element.value for kind in ("info", "success", "warning", "error", "caption") for element in app.get(kind)]
    return html.unescape(" ".join(drawn + said)).replace("\\", "").replace("\u2060", "")


def labelled(widgets, label):
    return [widget for widget in widgets if widget.label == label]
