"""How to add packages to the environment that Juryroom runs in."""

import sys
from importlib.util import find_spec


def advice(*installs: str) -> str:
    """Lines to type. Each of `installs` is a requirement, with any options of pip's after it.

    The environments that uv makes have no pip, and uvx may replace its own at any time.
    """
    parts = [install.partition(" ") for install in installs]
    pip = f'"{sys.executable}" -m pip install' if find_spec("pip") else f'uv pip install --python "{sys.executable}"'
    lines = [f'{pip} "{requirement}" {options}'.strip() for requirement, _, options in parts]
    if not find_spec("pip"):
        added = " ".join(f'--with "{requirement}"' for requirement, *_ in parts)
        lines.append(f"Or, if you start Juryroom with uvx, put this after the word uvx: {added}")
    return "\n".join(lines)
