"""The commands of the threat map, the overview and the report."""

from argparse import Namespace
from collections.abc import Callable

from juryroom.workspace import Workspace

COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {}
