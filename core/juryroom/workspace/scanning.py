"""Corpus scans."""

from juryroom.workspace.base import Base


class Scanning(Base):
    pass
