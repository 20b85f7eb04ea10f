"""Validity."""

from juryroom.workspace.base import Base


class Validating(Base):
    pass
