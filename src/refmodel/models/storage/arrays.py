"""The array type of fitted values, and how it is written as JSON."""

from typing import Annotated, Any

import numpy as np
from pydantic_core import core_schema


def to_json(array: np.ndarray) -> dict[str, Any]:
    values = np.where(np.isnan(array), np.array(None), array) if array.dtype.kind == "f" else array
    return {"type": array.dtype.name, "shape": array.shape, "values": values.ravel().tolist()}


def from_json(stored: Any) -> np.ndarray:
    try:
        if np.dtype(stored["type"]).kind not in "biuf":
            raise TypeError
        return np.array(stored["values"], dtype=stored["type"]).reshape(stored["shape"])
    except (KeyError, TypeError, OverflowError):
        raise ValueError("not an array of numbers") from None


class _Stored:
    @staticmethod
    def __get_pydantic_core_schema__(source: Any, handler: Any) -> core_schema.CoreSchema:
        writer = core_schema.plain_serializer_function_ser_schema(to_json)
        return core_schema.no_info_plain_validator_function(from_json, serialization=writer)


Array = Annotated[np.ndarray, _Stored]
