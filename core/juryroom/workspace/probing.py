"""The checks that ask a model."""

from juryroom.workspace.base import Base


class Probing(Base):
    pass
