"""The plot of detection and delay against the budget of false alerts."""

from pathlib import Path
from typing import Any

from refmodel.errors import InputError
from refmodel.files import PathLike
from refmodel.pages.page import write_page


def write_alert_page(curve: list[dict[str, Any]], source: str, simulated: bool, path: PathLike) -> None:
    if not curve:
        raise InputError("a plot of alerts needs engines, a healthy label and more healthy flights.")
    write_page("alerts.html", path, title="Alerts", about=Path(source).name + ", simulated" * simulated, data=curve)
