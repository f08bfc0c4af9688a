"""The file of a learned model: a zip of JSON and XGBoost's own format. Nothing in it is code."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import TypeAdapter

from refmodel import files, limits
from refmodel.errors import InputError
from refmodel.models.storage import migration

FORMAT = 2
T = TypeVar("T")


def save(path: files.PathLike, kind: str, value: object, members: Sequence[bytes] = ()) -> None:
    content = TypeAdapter(type(value)).dump_python(value, mode="json")
    parts = {"model.json": json.dumps({"format": FORMAT, "kind": kind, "content": content}, allow_nan=False).encode()}
    parts |= {f"members/{number:04}.ubj": member for number, member in enumerate(members)}
    with files.replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, part in parts.items():
            undated = zipfile.ZipInfo(name)  # So that equal models are equal files.
            archive.writestr(undated, part, zipfile.ZIP_DEFLATED)


def load(path: files.PathLike, kind: str, shape: type[T]) -> tuple[T, tuple[bytes, ...]]:
    """The stored value, and the ensemble's members."""
    with opened(path, kind) as archive:
        stored: dict[str, Any] = json.loads(archive.read("model.json"))
        check_format(path, stored["format"])
        if stored["kind"] != kind:
            raise InputError(f"{path} holds a {stored['kind']}, not a {kind}.")
        content = migration.from_format_1(kind, stored["content"]) if stored["format"] == 1 else stored["content"]
        members = sorted(name for name in archive.namelist() if name.startswith("members/"))
        return TypeAdapter(shape).validate_python(content), tuple(map(archive.read, members))


@contextmanager
def opened(path: files.PathLike, kind: str, remedy: str = "Is this the right file?") -> Iterator[zipfile.ZipFile]:
    """A zip within the size limit, for which `remedy` is offered. A failure to decode it means that it is damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.at_most(size, limits.ARCHIVE_BYTES, f"bytes unpacked from {path}", remedy)
            yield archive
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{error.strerror}. Check the path.", path) from None
    except (OSError, EOFError, LookupError, TypeError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise damaged(path, kind) from None


def check_format(path: files.PathLike, number: int) -> None:
    if number > FORMAT:
        raise InputError(f"{path} has format {number}, from a newer version. Upgrade refmodel.")


def damaged(path: object, kind: str) -> InputError:
    return InputError(f"{path} is damaged, or is not a {kind}. Restore it from a copy, or make it again.")
