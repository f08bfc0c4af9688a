"""Reading YAML that people edit. Every scalar stays text, so `no`, `on` and `1e3` can be names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from refmodel import limits
from refmodel.errors import InputError
from refmodel.files import PathLike
from refmodel.names import key, suggestion, tidy

Place = tuple[str | int, ...]
FORMAT = 2
_NULL = ("", "~", "null", "Null", "NULL")


def spelt_number(text: str) -> str:
    """The text with a point for a decimal comma."""
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise Mistake(f"{text} may have a decimal or a thousands comma. Write it with neither.")
    return text.replace(",", ".")


def _number(value: object) -> object:
    if not isinstance(value, str):
        return value
    return float(value[:-1].replace(",", ".")) / 100 if value.endswith("%") else spelt_number(value)


Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)]
Probability = Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)]


class Mistake(ValueError):
    """Raised in validation, with the place below the entry that is being checked."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


class Entry(BaseModel):
    """A mapping with fixed keys, in any letter case."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known, entry = cls.__pydantic_fields__, {}
        for name, value in given.items():
            field = name if name in known else field_name(name)
            if field not in known:
                raise Mistake(f"{name!r} is not a key here. {hint(name, list(known))}", name)
            if value is not None:
                entry[field] = value
        return entry


def field_name(name: object) -> str:
    return key(name).replace(" ", "_").replace("-", "_")


def hint(name: str, options: list[str]) -> str:
    if name.isdigit():
        return "Inside { } a decimal comma splits a number in two: write a point."
    return suggestion(name, options)


E = TypeVar("E", bound=Entry)


def read_text(path: PathLike) -> str:
    try:
        limits.at_most(Path(path).stat().st_size, limits.YAML_BYTES, f"bytes in {path}", "Is this the right file?")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.", path) from None
    except UnicodeError:
        raise InputError("this is not UTF-8 text. Save it as UTF-8.", path) from None


def parse(text: str, kind: type[E], source: object) -> E:
    reader = _Reader(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)), source, {}, {})
    try:
        content = reader.document()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        remedy = "Check the indentation (spaces, not tabs), brackets and quotes."
        reader.refuse(mark.line + 1 if mark else 1, f"this is not valid YAML: {problem}. {remedy}")
    if not isinstance(content, dict):
        reader.refuse(1, f"the file is empty, or is not a mapping that starts with `format: {FORMAT}`.")
    version = next((str(value) for name, value in content.items() if key(name) == "format"), "")
    if version.isdecimal() and float(version) > FORMAT:
        reader.refuse(reader.line(("format",)), f"format {version} is from a newer version. Upgrade refmodel.")
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        place, message = describe(error)
        reader.refuse(reader.line(place), message)


def describe(error: ValidationError) -> tuple[Place, str]:
    first = error.errors()[0]
    cause, path = first.get("ctx", {}).get("error"), ".".join(map(str, first["loc"]))
    if isinstance(cause, Mistake):
        return first["loc"] + cause.place, f"{path}: {cause}" if path else str(cause)
    if first["type"] == "missing":
        return first["loc"], f"{path} is missing. Add it."
    rule = first["msg"].replace("Input should", "it must")
    if first["type"] in ("less_than_equal", "greater_than_equal"):
        rule = "it must be a probability from 0 to 1"
    if first["type"] == "too_short":
        rule = "it needs at least one entry"
    if first["type"] == "too_long":
        rule = f"it takes at most {first['ctx']['max_length']} entries"
    if first["type"] in ("model_type", "dict_type"):
        rule = "it must be a mapping of `key: value`"
    return first["loc"], f"{path} is {str(first['input'])[:60]!r}, but {rule}."


@dataclass
class _Reader:
    events: Iterator[Any]
    source: object
    lines: dict[Place, int]
    anchors: dict[str, tuple[Any, int]]
    values: int = 0
    aliased: int = 0

    def refuse(self, line: int, message: str) -> NoReturn:
        raise InputError(f"{self.source}, line {line}: {message}") from None

    def line(self, place: Place) -> int:
        by_key = {tuple(map(field_name, known)): line for known, line in self.lines.items()}
        nearer = (tuple(map(field_name, place[:depth])) for depth in range(len(place), 0, -1))
        return next((by_key[known] for known in nearer if known in by_key), 1)

    def document(self) -> Any:
        starts = (event for event in self.events if isinstance(event, yaml.NodeEvent))
        documents = [(event, self._value(event, ())) for event in starts]
        if len(documents) > 1 and documents[1][1] is not None:
            self.refuse(_line(documents[1][0]), "a second document starts. Keep one per file.")
        return documents[0][1] if documents else None

    def _value(self, event: Any, place: Place) -> Any:
        line, before = _line(event), self.values
        self.values += 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                self.refuse(line, f"*{event.anchor} refers to nothing above it.")
            value, size = self.anchors[event.anchor]
            self.values, self.aliased = self.values + size, self.aliased + size
            if self.aliased > limits.YAML_ALIASED_VALUES:
                self.refuse(line, f"aliases expand past the limit of {limits.YAML_ALIASED_VALUES:,} values.")
            return value
        if isinstance(event, yaml.ScalarEvent):
            # In a list it is a name, such as that of a monitor. The schema allows no null there.
            null = event.value in _NULL and not (place and isinstance(place[-1], int) and event.value)
            value = None if null and not event.style else event.value
        elif len(place) >= limits.YAML_DEPTH:
            self.refuse(line, f"nesting is past the limit of {limits.YAML_DEPTH} levels.")
        else:
            value = self._mapping(place) if isinstance(event, yaml.MappingStartEvent) else self._sequence(place)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before
        return value

    def _sequence(self, place: Place) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            self.lines[*place, len(items)] = _line(event)
            items.append(self._value(event, (*place, len(items))))
        return items

    def _mapping(self, place: Place) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        seen: dict[str, int] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            line = _line(event)
            if not isinstance(event, yaml.ScalarEvent) or not (name := tidy(event.value)):
                self.refuse(line, "a name must be plain text. Put it in quotes.")
            if key(name) in seen:
                self.refuse(line, f"{name!r} is given again, after line {seen[key(name)]}. Rename or remove one.")
            seen[key(name)] = self.lines[*place, name] = line
            entries[name] = self._value(next(self.events), (*place, name))
        return {**entries.pop("<<"), **entries} if isinstance(entries.get("<<"), dict) else entries


def _line(event: Any) -> int:
    return event.start_mark.line + 1


def dump(content: Any) -> str:
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None, width=10_000)
