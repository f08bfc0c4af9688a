"""Weka's ARFF."""

import re

import arff
import pandas as pd

from refmodel.errors import InputError

_NAME = r"""(?im)^([ \t]*@attribute\s+("[^"]*"|'[^']*'|\S+)\s+)"""
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
_JAVA_FIELDS |= {"SSS": "%f", "M": "%m", "d": "%d", "'T'": "T", "Z": "%z"}


def read_arff(text: str) -> pd.DataFrame:
    """The library cuts `integer` to whole numbers and refuses `date`, both against the format, so they are respelt."""
    dated = rf"{_NAME}date\b[ \t]*(.*?)\s*$"
    forms = {name.strip("\"'"): re.sub(r"""^(["'])(.*)\1$""", r"\2", form) for _, name, form in re.findall(dated, text)}
    try:
        content = arff.loads(re.sub(rf"{_NAME}integer\b", r"\1numeric", re.sub(dated, r"\1string", text)))
    except (arff.ArffException, IndexError) as error:
        raise InputError(f"this is not valid ARFF: {error}") from None
    kinds = {
        name: "category" if isinstance(kind, list) else "string" if kind == "STRING" else float
        for name, kind in content["attributes"]
    }
    frame = pd.DataFrame(content["data"], columns=list(kinds)).astype(kinds)
    for name, form in forms.items():
        spelt = re.sub("|".join(_JAVA_FIELDS), lambda field: _JAVA_FIELDS[field[0]], form.replace("\\'", "'"))
        frame[name] = pd.to_datetime(frame[name], format=spelt or "ISO8601")
    return frame
