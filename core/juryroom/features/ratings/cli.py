"""The command that lists a set's agents."""

from juryroom.cli.app import command
from juryroom.cli.flags import Opened, SetName
from juryroom.cli.output import show, table
from juryroom.frames import records


@command("agents")
def _agents(*, workspace: Opened, set_name: SetName) -> None:
    """List a set's agents."""
    agents = records(workspace.agents(set_name))
    show(agents, table(agents, "No agent has answered yet."))
