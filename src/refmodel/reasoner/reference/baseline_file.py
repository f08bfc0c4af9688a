"""The file beside a reference model that gives NAME_drift and NAME_residual their meaning."""

import hashlib
from pathlib import Path

from pydantic import TypeAdapter

from refmodel import files
from refmodel.data.indicators.indicators import Indicators
from refmodel.models.storage import archive

BASELINE = "baseline"


def baseline_name(indicators: Indicators) -> str:
    """Named after its content, so that writing one never replaces another model's."""
    return f"{hashlib.sha256(TypeAdapter(Indicators).dump_json(indicators)).hexdigest()[:10]}.baseline"


def save_baseline(indicators: Indicators, beside: files.PathLike) -> str:
    archive.save(Path(beside).with_name(name := baseline_name(indicators)), BASELINE, indicators)
    return name


def load_baseline(path: files.PathLike) -> Indicators:
    return archive.load(path, BASELINE, Indicators)[0]
