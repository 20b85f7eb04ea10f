"""The commands of live rounds."""

from argparse import Namespace
from collections.abc import Callable

from juryroom.workspace import Workspace

COMMANDS: dict[str, Callable[[Workspace, Namespace], None]] = {}
