"""Matching names as people type them."""

import difflib
import unicodedata
import zlib
from collections.abc import Iterable

from refmodel.errors import InputError


def tidy(name: object) -> str:
    """The name as it is shown: composed accents, single spaces, none at the ends."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def key(name: object) -> str:
    """What two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).removesuffix(".")


def hash_of(name: object) -> int:
    """A number that is the same in every process, for choosing engines by name."""
    return zlib.crc32(key(name).encode())


def find(name: object, among: Iterable[str]) -> str | None:
    options = list(among)
    if name in options:
        return str(name)
    wanted = key(name)
    return next((option for option in options if key(option) == wanted), None)


def choose(name: object, among: Iterable[str], kind: str) -> str:
    """The option that `name` means, or an error that offers the nearest."""
    options = list(among)
    found = find(name, options)
    if found is None:
        raise InputError(f"there is no {kind} {str(name)!r}. {suggestion(name, options)}")
    return found


def suggestion(name: object, options: list[str]) -> str:
    if not options:
        return "There are none."
    by_key = {key(option): option for option in options}
    close = difflib.get_close_matches(key(name), by_key, n=1)
    return f"Did you mean {by_key[close[0]]!r}?" if close else f"Choose from: {listing(options, 30)}."


def listing(names: Iterable[object], most: int = 8) -> str:
    shown = [str(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def single_faults(label: str) -> list[str]:
    """The faults of a label such as `hpt+lpt`. A plus sign with nothing beside it is part of a name."""
    parts = [part.strip() for part in label.split("+")]
    return parts if all(parts) else [label]


def share_a_fault(label: str, others: Iterable[str]) -> list[bool]:
    own = {*map(key, single_faults(label))}
    return [not own.isdisjoint(map(key, single_faults(other))) for other in others]


def joined_faults(labels: Iterable[str]) -> str:
    """One label for several faults, the same in whatever order they come."""
    return "+".join(sorted({fault for label in labels for fault in single_faults(label)}, key=key))


def printable(text: object) -> str:
    """Text with control characters spelt out, so that it cannot steer a terminal or break a file."""
    if str(text).isprintable():
        return str(text)
    return "".join(c if unicodedata.category(c) != "Cc" else repr(c)[1:-1] for c in str(text))
