"""Answer order."""


def show(set_name: str) -> None:
    pass
