"""What limits contamination."""

from juryroom.workspace.base import Base


class Guarding(Base):
    pass
