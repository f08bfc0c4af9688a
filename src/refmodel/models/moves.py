"""How a fault moves one sensor, as an expert types it: `0.7%`, `-21`, `up` or `down`."""

import math
from typing import Annotated

from pydantic import BeforeValidator

from refmodel.models.storage.yaml_file import Mistake, spelt_number
from refmodel.names import key

UP, DOWN = "up", "down"
SIGNS = dict.fromkeys((UP, "+", "increase", "higher", "high", "\u2191"), UP)
SIGNS |= dict.fromkeys((DOWN, "-", "decrease", "lower", "low", "\u2193"), DOWN)


def tidy_move(typed: object) -> float | str:
    """A number in the sensor's units, a percentage as text, or one of the two signs."""
    text = key(typed).replace("\u2212", "-")
    if text in SIGNS:
        return SIGNS[text]
    try:
        number = float(spelt_number(text.removesuffix("%").strip()))
    except Mistake:
        raise
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Mistake(f"{typed!r} is no change of a sensor. Write it as 0.7%, as -21, or as up or down.")
    return percent(number) if text.endswith("%") else number


Move = Annotated[float | str, BeforeValidator(tidy_move)]


def percent(number: float) -> str:
    return f"{number:.12g}%"


def is_sign(move: Move) -> bool:
    return move in (UP, DOWN)


def is_percent(move: Move) -> bool:
    return isinstance(move, str) and move.endswith("%")


def amount(move: Move) -> float:
    """The number as it is written. A sign is 1 or -1."""
    return {UP: 1.0, DOWN: -1.0}[str(move)] if is_sign(move) else float(str(move).removesuffix("%"))


def in_words(move: Move) -> str:
    return str(move) if is_sign(move) else f"{amount(move):+g}{'%' * is_percent(move)}"
