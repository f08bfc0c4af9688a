"""Writing a table. Text that a spreadsheet would run as a formula stays text."""

import io
import re

import pandas as pd
import pyarrow as pa

from refmodel import files
from refmodel.errors import InputError
from refmodel.names import printable

ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".gz")
_XLSX_ROWS = 1_048_575


def _inert(value: object) -> object:
    risky = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
    return f"'{value}" if risky and not re.fullmatch(r"-?[\d.]+", str(value)) else value


def restored(text: str) -> str:
    """The text that `csv_text` guarded."""
    return text[1:] if text[:1] == "'" and _inert(text[1:]) == text else text


def csv_text(frame: pd.DataFrame, separator: str = ",", header: bool = True) -> str:
    """Arrow writes numbers ten times as fast as pandas, but quotes all text; the quoting is done here."""
    import pyarrow.compute as pc

    def quoted(value: object) -> str:
        # Line ends and tabs are text; other control characters could steer a terminal.
        text = re.sub(r"[^\t\r\n]+", lambda part: printable(part[0]), str(_inert(value)))
        return '"' + text.replace('"', '""') + '"' if re.search(f'["\r\n,;{separator}]', text) else text

    def rendered(cells: pd.Series) -> pa.Array:
        if pd.api.types.is_numeric_dtype(cells):
            return pa.array(cells).cast(pa.large_string()).fill_null("")
        codes, found = pd.factorize(cells)
        return pa.array(["", *map(quoted, found)], pa.large_string()).take(codes + 1)

    joint = pa.scalar(separator, pa.large_string())
    rows = pc.binary_join_element_wise(*(rendered(cells) for _, cells in frame.items()), joint).to_pylist()
    return "\n".join([*([separator.join(map(quoted, frame.columns))] if header else []), *rows, ""])


def write_table(frame: pd.DataFrame, path: files.PathLike) -> None:
    zipped = str(path).lower().endswith(".gz")
    allowed = ENDINGS[:2] if zipped else ENDINGS
    ending = files.suffix(str(path)[:-3] if zipped else path, allowed)
    if ending == ".xlsx" and len(frame) > _XLSX_ROWS:
        raise InputError(f"a sheet holds {_XLSX_ROWS:,} rows, not {len(frame):,}. Write CSV or Parquet.", path)
    with files.replacing(path) as draft:
        if ending == ".parquet":
            frame.to_parquet(draft, index=False)
        elif ending == ".json":
            frame.to_json(draft, orient="records", double_precision=15)
        elif ending == ".xlsx":
            # In memory, since the library wraps a full disk in an error of its own.
            options, book = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}, io.BytesIO()
            frame.to_excel(book, index=False, engine="xlsxwriter", engine_kwargs={"options": options})
            draft.write_bytes(book.getvalue())
        else:
            with pa.output_stream(draft, "gzip" if zipped else None) as stream:
                for start in range(0, max(len(frame), 1), 100_000):
                    part = frame.iloc[start : start + 100_000]
                    stream.write(csv_text(part, "," if ending == ".csv" else "\t", not start).encode())
