"""Corpus overlap."""


def show(set_name: str) -> None:
    pass
