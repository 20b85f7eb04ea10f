"""Check the settings of an agent's or a judge's definition. Only saving or trying one loads this, and pydantic."""

import codecs
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, ValidationInfo

from juryroom.domain.scales import read_number
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.models import specs
from juryroom.models.agents import code
from juryroom.models.settings import BODY, EFFORTS, MESSAGES_PLACEHOLDER, PLACEHOLDER, PROMPT_FILE

LONGEST_TEXT = 100_000

_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _text(given: object, info: ValidationInfo) -> object:
    if isinstance(given, Mapping) and info.field_name in ("body", "called", "not_called", "verdict_map"):
        given = json.dumps(given, default=str)
    if not isinstance(given, str | int | float | Path) or len(str(given)) > LONGEST_TEXT:
        raise JuryroomError(f"{info.field_name} must be a text of at most {LONGEST_TEXT:,} characters.")
    text = str(given).encode(errors="replace").decode()
    if info.field_name in ("template", "system"):
        return text
    return text if info.field_name in ("pattern", "verdict_pattern") else text.replace("\r\n", "\n").strip()


def _prompt(given: object, info: ValidationInfo) -> object:
    """The text of the file that is given as a Path, or by a name such as judge.txt. Any other text is the prompt."""
    if not isinstance(given, Path) and not (isinstance(given, str) and PROMPT_FILE.fullmatch(given)):
        return given
    path = Path(info.context or "") / Path(given).expanduser()
    try:
        with path.open("rb") as file:
            data = file.read(4 * LONGEST_TEXT + 4)
        return data.decode("utf-16" if data.startswith(_UTF_16) else "utf-8-sig").replace("\r\n", "\n")
    except OSError as error:
        raise JuryroomError(f"Cannot read the {info.field_name} {quoted(str(given))}: {error.strerror}.") from error
    except UnicodeError as error:
        raise JuryroomError(f"{path} is not UTF-8 text of at most {LONGEST_TEXT:,} characters. Save it so.") from error


def _path(text: str, info: ValidationInfo) -> str:
    """With a file's whole path. The context is the folder where a relative one starts."""
    folder = Path(info.context or "")
    if info.field_name == "program" or (info.field_name == "model" and text.startswith(".")):
        return str((folder / Path(text).expanduser()).resolve())
    is_code = info.field_name == "function" or (info.field_name == "tools" and text not in ("", "calculator"))
    return code.locate(text, folder) if is_code else text


def _body(text: str) -> str:
    with suppress(ValueError, RecursionError):
        written = json.dumps(json.loads(text))
        if PLACEHOLDER in written or json.dumps(MESSAGES_PLACEHOLDER) in written:
            return text
    raise JuryroomError(
        f"body must be JSON with {PLACEHOLDER} inside one of its strings, such as {BODY}, or with the string "
        f'"{MESSAGES_PLACEHOLDER}".'
    )


_NUMBER = BeforeValidator(lambda given: read_number(str(given)))
_LIST = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
_DISTINCT = AfterValidator(lambda entries: list(dict.fromkeys(filter(None, entries))))

# Each description completes the sentence "NAME must be".
Count = Annotated[int, _NUMBER, Field(ge=1, description="a whole number, 1 or more")]
Amount = Annotated[float, _NUMBER, Field(ge=0, description="a number, 0 or more")]
Text = Annotated[str, BeforeValidator(_text)]
Prompt = Annotated[Text, BeforeValidator(_prompt)]
Located = Annotated[Text, AfterValidator(_path)]
Address = Annotated[Text, AfterValidator(specs.address)]


class _Settings(BaseModel):
    """The defaults only stand for "not given", and are never stored."""

    model: Located = ""
    instructions: Text = ""
    template: Prompt = ""
    system: Prompt = ""
    verdict_field: Text = ""
    verdict_pattern: Text = ""
    verdict_map: Text = ""
    tools: Annotated[list[Located], _LIST, _DISTINCT] = []
    max_steps: Count = 0
    program: Located = ""
    function: Located = ""
    url: Address = ""
    body: Annotated[Text, AfterValidator(_body)] = ""
    answer_field: Text = ""
    reference: bool = Field(True, strict=True, description="true or false")
    tolerance: Text = ""
    pattern: Text = ""
    called: Annotated[list[Text], _LIST, _DISTINCT] = []
    not_called: Annotated[list[Text], _LIST, _DISTINCT] = []
    judges: Annotated[list[Text], _LIST, _DISTINCT] = []
    base_url: Address = ""
    key_variable: Annotated[Text, AfterValidator(specs.check_key_variable)] = ""
    temperature: Amount = -1
    max_tokens: Count = 0
    reasoning_effort: Text = Field("", pattern=f"^({'|'.join(EFFORTS)})$", description=f"one of {listed(EFFORTS)}")
    input_price: Amount = -1
    output_price: Amount = -1
    revision: Text = ""


def validated(given: Mapping[str, object], folder: Path) -> dict[str, object]:
    """The settings in their stored form, without those that come to nothing. Relative paths start at `folder`."""
    try:
        return _Settings.model_validate(given, context=folder).model_dump(exclude_defaults=True)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
    wanted = _Settings.model_fields[name].description or "a valid path"
    raise JuryroomError(f"{name} must be {wanted}, not {quoted(str(given[name]))}.")
