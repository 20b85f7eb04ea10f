from juryroom.cli.app import app, load
from juryroom.cli.index import FEATURE_OF


def every_command():
    """Each command's whole name, with its parser."""
    load(FEATURE_OF.values())
    found = {}
    for word in (word for word in app if not word.startswith("-")):
        inner = [name for name in app[word] if not name.startswith("-")]
        found |= {f"{word} {name}": app[word][name] for name in inner}
        if app[word].default_command:
            found[word] = app[word]
    return found
