"""Printing. Results go to standard output, and everything else to standard error."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from refmodel.names import printable

if TYPE_CHECKING:
    import pandas as pd


def say(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line), err=True)


def show(*lines: str) -> None:
    click.echo("\n".join(map(printable, lines)))


def show_columns(columns: Mapping[str, Sequence[str]], title: str = "") -> None:
    """A plain table. Columns of numbers align right."""
    padded = []
    for name, cells in columns.items():
        texts = [printable(cell) for cell in (name, *cells)]
        width = max(map(len, texts))
        numeric = all(cell[:1] in "0123456789+-<>" for cell in cells)
        texts.insert(1, "-" * width)
        padded.append([text.rjust(width) if numeric else text.ljust(width) for text in texts])
    show(*([title] if title else []), *("  ".join(row).rstrip() for row in zip(*padded, strict=True)), "")


def number(value: Any, digits: int = 1) -> str:
    return "-" if value is None or value != value else f"{value:,.{digits}f}" if abs(value) < 1e9 else f"{value:.2e}"


def show_frame(table: "pd.DataFrame", form: str, title: str = "", digits: int = 2) -> None:
    from refmodel.data.io.writing import csv_text

    if form == "json":
        click.echo(table.to_json(orient="records", double_precision=15))
    elif form == "csv":
        for start in range(0, max(len(table), 1), 100_000):
            click.echo(csv_text(table.iloc[start : start + 100_000], header=not start), nl=False)
    else:
        cells = {n: [number(v, digits) if c.dtype.kind == "f" else str(v) for v in c] for n, c in table.items()}
        show_columns(cells, title)


def show_json(content: Any) -> None:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(inner) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return [plain(inner) for inner in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    click.echo(json.dumps(plain(content), indent=2))
