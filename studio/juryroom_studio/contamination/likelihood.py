"""Likelihood."""


def show(set_name: str) -> None:
    pass
