"""From bytes to text."""

import codecs
import math
import re

from charset_normalizer import from_bytes

from refmodel.errors import InputError, note

_UNICODE = ("utf_8", "utf_16")
_REMEDY = "Save it as UTF-8, or name its encoding with --encoding."


def decoded(content: bytes, encoding: str | None, name: object) -> str:
    """UTF-8, and UTF-16 with its mark, show what they are. Any other file is in `encoding`, or else Windows-1252."""
    try:
        other = codecs.lookup(encoding or "cp1252").name
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}. Try cp1252, cp1250 or shift_jis.") from None
    matches = from_bytes(content, cp_isolation=[*_UNICODE, other], threshold=math.inf)
    # The library ranks by how a text looks, yet bytes that are valid as Unicode are so by no chance.
    found = min(
        (own for own in matches if "\0" not in str(own)), key=lambda own: own.encoding not in _UNICODE, default=None
    )
    if found is None:
        raise InputError(f"this is not text in UTF-8, UTF-16 or {other}. {_REMEDY}")
    text = str(found)
    if encoding is None and found.encoding == other and (odd := re.search(r"[^\0-\x7f]", text)):
        word = text[max(odd.start() - 10, 0) : odd.start() + 10]
        note(f"{name} is read as Windows-1252, as in {word!r}. If that is garbled, give --encoding.")
    return text.removeprefix("\ufeff")
