"""Writing files so that nothing is lost."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from refmodel.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft that takes the place of `path` only once it is whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}{''.join(target.suffixes[-2:])}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is not a plain file. Name a file to write.")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}. Nothing was changed.") from None
    finally:
        if draft.exists():
            draft.unlink()


def version(path: PathLike) -> object:
    """Differs after each `replacing` of the file."""
    found = Path(path).stat() if Path(path).exists() else None
    return found and (found.st_ino, found.st_mtime_ns, found.st_size)


def locked(path: PathLike) -> AbstractContextManager[object]:
    """Against other processes, through a hidden file beside this one."""
    from filelock import FileLock

    target = Path(path).resolve()
    return FileLock(target.with_name(f".{target.name}.lock"))


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def protect(output: PathLike | None, *inputs: PathLike | None) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    if output is None:
        return
    target = Path(output)
    for source in (Path(source) for source in inputs if source is not None):
        if source.samefile(target) if source.exists() and target.exists() else source.resolve() == target.resolve():
            raise InputError(f"{output} is an input of this command. Write to another file.")


def suffix(path: PathLike, allowed: tuple[str, ...]) -> str:
    ending = Path(path).suffix.lower()
    if ending not in allowed:
        raise InputError(f"the name must end in one of {', '.join(allowed)}.", path)
    return ending
