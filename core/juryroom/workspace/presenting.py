"""Live rounds."""

from juryroom.workspace.base import Base


class Presenting(Base):
    pass
