"""What the product says when input is wrong, or right but worth a remark."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message gives the place, the cause and the remedy."""


class ImpossibleEvidence(InputError):
    """Monitor reports that have probability zero under a reference model."""


class DataNote(UserWarning):
    """A remark on the data that does not stop the work."""


def note(message: str) -> None:
    warnings.warn(message, DataNote, stacklevel=3)


@contextmanager
def muted(words: str) -> Iterator[None]:
    """Drop the notes that contain these words."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", f".*{words}", DataNote)
        yield


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file's name in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(place)):
            raise
        joint = ", " if str(error).startswith(("row ", "line ", "column ")) else ": "
        raise type(error)(f"{place}{joint}{error}") from None
