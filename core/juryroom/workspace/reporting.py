"""The threat map, the overview and the report."""

from juryroom.workspace.base import Base


class Reporting(Base):
    pass
