"""Sizing a study."""

from juryroom.workspace.base import Base


class Planning(Base):
    pass
