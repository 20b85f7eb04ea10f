"""Backups."""

from juryroom.workspace.base import Base


class Keeping(Base):
    pass
