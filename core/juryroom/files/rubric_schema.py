"""The shape of a criterion in a user's rubric. It has its own module because pydantic is slow to load."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, model_validator

from juryroom.domain.records import LONGEST_NAME
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.files.cells import to_text
from juryroom.files.tables import Record

Text = Annotated[str, BeforeValidator(to_text)]


def _name(typed: str) -> str:
    if not fold(name := " ".join(typed.split())) or len(name) > LONGEST_NAME:
        raise ValueError(name)
    return name


class _Entry(BaseModel, extra="forbid", validate_default=True):
    @model_validator(mode="before")
    @classmethod
    def _with_plain_keys(cls, entry: object) -> object:
        if not isinstance(entry, Mapping):
            return entry
        return {fold(str(part)).replace(" ", "_"): value for part, value in entry.items()}


class _Anchor(_Entry):
    value: Text = ""
    answer: Text = Field("", min_length=1, description="Each anchor needs an answer.")
    question: Text = ""
    reason: Text = ""
    other_answer: Text = ""


class _Criterion(_Entry):
    name: Annotated[Text, AfterValidator(_name)] = Field(
        "", description=f"It needs a name of 1 to {LONGEST_NAME} letters."
    )
    scale: Text = ""
    description: Text = Field(
        "", min_length=1, description="It needs a description: the question that a rater is to answer."
    )
    levels: Annotated[Mapping[object, Text], BeforeValidator(lambda given: given or {})] = Field(
        {}, description="Its levels must give a description for each value."
    )
    anchors: Annotated[list[_Anchor], BeforeValidator(lambda given: given or [])] = Field(
        [], max_length=50, description="Its anchors must be a list of at most 50 examples."
    )
    each_point: bool = Field(False, description="each_point must be true or false.")
    needs_passages: bool = Field(False, description="needs_passages must be true or false.")


def validated(entry: object) -> Record:
    """With every part present, and every value as text or a flag."""
    try:
        return _Criterion.model_validate(entry).model_dump()
    except ValidationError as invalid:
        error = invalid.errors()[0]
    parts = (_Anchor if len(error["loc"]) > 1 else _Criterion).model_fields
    if error["type"] == "model_type":
        raise JuryroomError(f"Give its parts by name: {listed(parts)}.")
    part = str(error["loc"][-1])
    raise JuryroomError(parts[part].description if part in parts else f"{quoted(part)} is none of {listed(parts)}.")
