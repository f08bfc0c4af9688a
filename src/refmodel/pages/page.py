"""Filling a template into one file that needs no network."""

from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from refmodel import files


def write_page(template: str, path: files.PathLike, **content: Any) -> None:
    """Text is escaped by the template, and data reaches scripts through `tojson`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("refmodel.pages", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    files.write_text(path, environment.get_template(template).render(plotly=Markup(get_plotlyjs()), **content))


def compact(values: Any, digits: int) -> list[Any]:
    """Rounded numbers for JSON, with null for NaN."""
    rounded = np.round(np.asarray(values, float), digits)
    return np.where(np.isnan(rounded), np.array(None), rounded).tolist()
