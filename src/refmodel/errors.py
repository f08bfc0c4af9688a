"""What the product says when input is wrong, or right but worth a remark."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message gives the place, the cause and the remedy.

    Parameters
    ----------
    message : What is wrong, and how to mend it.
    source : The file at fault, which is put in front of the message.

    Examples
    --------
    >>> print(InputError("the file is empty.", source="flights.csv"))
    flights.csv: the file is empty.
    """

    _joint = ": "

    def __init__(self, message: str = "", source: object = None) -> None:
        self.source = None if source is None else str(source)
        super().__init__(message if source is None else f"{source}{self._joint}{message}")


class CellError(InputError):
    """A fault in one row or column of a table. The message starts with that place."""

    _joint = ", "


class EmptyTable(InputError):
    """A header with no rows below it. A maintenance log may be so, as may a day without flights."""


class ImpossibleEvidence(InputError):
    """Monitor reports that have probability zero under a reference model.

    Parameters
    ----------
    message, source : As for `InputError`.

    Examples
    --------
    >>> from refmodel import ReferenceModel
    >>> perfect = {"failure_modes": {"leak": {"prior": 0}}, "monitors": {"low": {"false_alarm": 0}}}
    >>> ReferenceModel.from_dict(perfect).reason({"low": 1})
    Traceback (most recent call last):
    refmodel.errors.ImpossibleEvidence: this evidence is impossible under the model (indicting: low)...
    """


class DataNote(UserWarning):
    """A remark on the data that does not stop the work. It takes a message, as any warning does.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("ignore", DataNote)
    """


class RoleNote(DataNote):
    """A column is not taken for what the user might expect."""


class UnmatchedEngines(DataNote):
    """A log or findings name engines without flights, as they will for each part of a larger fleet."""


def note(message: str, kind: type[DataNote] = DataNote) -> None:
    warnings.warn(message, kind, stacklevel=3)


def muted(kind: type[DataNote]) -> warnings.catch_warnings:
    """Drop one kind of note inside a `with` block."""
    return warnings.catch_warnings(action="ignore", category=kind)


@contextmanager
def located(source: object) -> Iterator[None]:
    """Put a file's name in front of any input error raised inside, unless the error already names that file."""
    try:
        yield
    except InputError as error:
        if error.source == str(source):
            raise
        raise type(error)(str(error), source) from None
