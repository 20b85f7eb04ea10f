"""Which providers have been sent which questions."""

from collections.abc import Iterable

from juryroom.store.database import Tables


def note(tables: Tables, set_id: str, keys: Iterable[str], provider: str, model: str, purpose: str) -> None:
    """Call before sending: a question that left must be on record even if the process then dies."""
    same = {"set_id": set_id, "provider": provider, "model": model, "purpose": purpose}
    tables.append("exposures", [same | {"question": key} for key in set(keys)], unless_same=[*same, "question"])
