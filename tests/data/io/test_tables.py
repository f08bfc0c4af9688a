"""Files as people save them give the clean file's fleet, or a message that names the cause."""

import gzip
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import fleet_content

from refmodel import DataNote, InputError, limits, read_fleet
from refmodel.data.io import dates
from refmodel.data.io.text import decoded
from refmodel.data.io.writing import write_table

CLEAN = """unit,cycle,alt,T48,Wf,fault
007,1,35000.5,1950.25,0.875,nominal
007,2,35100.5,1951.5,,nominal
007,3,34900.5,1990.75,0.925,fuite d'été
B,1,35050.5,1940.5,0.85,nominal
B,3,35010.5,1941.25,0.855,nominal
"""
HEADER, *ROWS = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace(";19", ";1.9"),
    "thousands commas": re.sub(r"3(\d)(\d{3}\.5)", r'"3\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Fleet export, March\n\n" + CLEAN,
    "padded title": "Fleet export;;;;;\n" + EUROPEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\nB", "\n\n,,,,,\n  \nB"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": "\n".join([HEADER, *(f"{row}," for row in ROWS)]),
    "letter case and spaces": CLEAN.replace("unit,cycle", " Unit ,CYCLE").replace("0.85,nominal", "0.85, Nominal "),
    "space after the separator": CLEAN.replace(",", ", "),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "quotes": "\n".join(",".join(f'"{cell}"' for cell in row.split(",")) for row in CLEAN.splitlines()),
    "column order": "\n".join(",".join(row.split(",")[::-1]) for row in CLEAN.splitlines()),
    "row order": "\n".join([HEADER, *ROWS[::-1]]),
    "units row": "\n".join([HEADER, ",,ft,degR,lb/s,", *ROWS]),
    "repeated header": "\n".join([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "row numbers": "\n".join([f",{HEADER}", *(f"{n},{row}" for n, row in enumerate(ROWS))]),
    "a line break in a header cell": CLEAN.replace("T48", '"T48\n"'),
    "a spreadsheet's error": CLEAN.replace(",,", ",#DIV/0!,"),
    "a row of totals": CLEAN + "Total,10,175062.5,9774.25,3.505,",
    "n/a": CLEAN.replace(",,", ",N/A,"),
}


def test_the_clean_file(read):
    units, engine, cycle, columns, labels = fleet_content(read(CLEAN))
    assert (units, engine, cycle) == (("007", "B"), [0, 0, 0, 1, 1], [1, 2, 3, 1, 3])
    assert columns["Wf"] == [0.875, -1, 0.925, 0.85, 0.855]
    assert labels[1:3] == ["nominal", "fuite d'été"]


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_clean_result(read, form):
    assert fleet_content(read(FORMS[form])) == fleet_content(read(CLEAN))


@pytest.mark.parametrize("name", ["f.xlsx", "f.parquet", "f.tsv", "f.csv.gz", "F.CSV"])
def test_formats(read, tmp_path, name):
    clean = read(CLEAN)
    write_table(pd.read_csv(tmp_path / "flights.csv", dtype={"unit": str}), tmp_path / name)
    assert fleet_content(read_fleet(tmp_path / name)) == fleet_content(clean)


def test_a_workbook_with_a_cover_sheet_and_a_title(read, tmp_path):
    clean = read(CLEAN)
    with pd.ExcelWriter(tmp_path / "f.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"Read me": ["Fleet export"]}).to_excel(book, sheet_name="Cover")
        table = pd.read_csv(tmp_path / "flights.csv", dtype={"unit": str})
        table.to_excel(book, sheet_name="Flights", startrow=3, startcol=1, index=False)
        book.sheets["Flights"].write(0, 0, "March")
    assert fleet_content(read_fleet(tmp_path / "f.xlsx")) == fleet_content(clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows below the header"),
        (CLEAN[:-22], "row 6 has 4 cells.*cut off"),
        (CLEAN + ROWS[0], "row 7 gives the flight of row 2 again"),
        (CLEAN.replace("1951.5", "inf"), "row 3, column 'T48': 'inf' is infinite"),
        (CLEAN.replace("1951.5", "broken"), "row 3, column 'T48': 'broken' is not a number"),
        (CLEAN.replace("1951.5", "1951,5"), "row 3 has 7 cells"),
        (CLEAN.replace("1951.5", '"1951,5"'), "row 3.*mixes decimal marks"),
        (CLEAN.replace("B,1", ",1"), "row 5, column 'unit'.*names no engine"),
        (CLEAN.replace("Wf", "t48"), "both 'T48' and 't48'"),
        (CLEAN.replace("0.925,f", '0.925,"f'), "row 4 opens a quotation mark"),
        (CLEAN.encode("utf-16-le"), "not text in UTF-8.*--encoding"),
        ("unit,cycle,x,fault\nA,01/02/2026,1,nominal\nA,03/02/2026,1,nominal", "--dates day-first or month-first"),
        ('unit,cycle,x,fault\nA,1,"1,234",nominal', "decimal or a thousands comma"),
    ],
)
def test_bad_files_name_the_place(read, text, message):
    with pytest.raises(InputError, match=f"flights.csv.*{message}"):
        read(text)


@pytest.mark.parametrize("given", [None, "utf-16", "cp1252"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_shows_what_it_is_whatever_another_file_needs(read, encoding, given):
    assert fleet_content(read(CLEAN.encode(encoding), encoding=given)) == fleet_content(read(CLEAN))


def test_windows_text_opens_with_a_note_and_another_encoding_on_request(read):
    with pytest.warns(DataNote, match="Windows-1252.*été"):
        assert fleet_content(read(CLEAN.encode("cp1252"))) == fleet_content(read(CLEAN))
    for encoding, label in (("cp1251", "утечка"), ("shift_jis", "漏れ"), ("utf-16-le", "fuite d'été")):
        assert read(CLEAN.replace("fuite d'été", label).encode(encoding), encoding=encoding).classes[1] == label


@settings(max_examples=400)
@given(st.text(st.characters(categories=["L"]), min_size=1, max_size=12), st.sampled_from(["utf-8", "utf-16"]))
def test_unicode_is_never_garbled(word, encoding):
    text = CLEAN.replace("fuite d'été", word)
    assert decoded(text.encode(encoding), None, "file") == text


def test_a_log_is_never_ignored_for_its_encoding_or_its_header(read, tmp_path):
    (tmp_path / "log.csv").write_text("unit,cycle,kind\n007,2,overhaul\n")
    assert read(CLEAN.encode("utf-16"), encoding="utf-16", events=tmp_path / "log.csv").age()[2] == 1
    (tmp_path / "log.csv").write_text("nothing,useful\n")
    with pytest.raises(InputError, match="one column must be named"):
        read(CLEAN, events=tmp_path / "log.csv")


def test_arff_integers_are_numeric_and_dates_are_valid(read):
    header = (
        '@relation r\n@attribute n integer\n@ATTRIBUTE date DATE "dd/MM/yyyy"\n@attribute at date\n@attribute k {a,b}'
    )
    fleet = read(f"{header}\n@data\n1.7,03/02/2026,2026-01-01T08:00:00,a\n2.5,?,?,b\n", "t.arff")
    assert fleet.sensors.tolist() == [[1.7], [2.5]]
    assert dates.as_text(fleet.day).tolist() == ["2026-02-03", ""]


def test_cmapss_lines_end_in_spaces(read):
    lines = "".join(f"1 {cycle} " + " ".join(["0.5"] * 24) + "  \n" for cycle in (1, 2, 3))
    fleet = read(gzip.compress(lines.encode()), "train_FD001.txt.gz")
    assert len(fleet.columns()) + 2 == 26
    assert fleet.rul.tolist() == [2, 1, 0]
    with pytest.raises(InputError, match=r"row 3.*cut off"):
        read(lines[:-30], "train_FD001.txt")


def test_limits(read, monkeypatch):
    with pytest.raises(InputError, match="columns is past the limit"):
        read(",".join(f"c{n}" for n in range(10_001)) + "\n")
    with pytest.raises(InputError, match="labels is past the limit"):
        read("unit,cycle,x,fault\n" + "".join(f"A,{n},1,f{n}\n" for n in range(300)), nominal="f0")
    monkeypatch.setattr(limits, "TABLE_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacked is past the limit"):
        read(gzip.compress(b"0" * 100_000), "bomb.csv.gz")


@settings(max_examples=400)
@given(st.data())
def test_mangled_files_give_a_fleet_or_a_clear_error(tmp_path_factory, data):
    path = (
        tmp_path_factory.getbasetemp()
        / f"mangled.{data.draw(st.sampled_from(['csv', 'csv', 'csv.gz', 'xlsx', 'parquet']))}"
    )
    if path.suffix == ".csv":
        path.write_bytes(data.draw(st.sampled_from(list(FORMS.values()))).encode())
    else:
        write_table(pd.DataFrame([row.split(",") for row in ROWS], columns=HEADER.split(",")), path)
    raw = path.read_bytes()
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, 6000)) % (len(raw) + 1)
        junk = st.sampled_from([b'"', b",", b"\n", b";", b"\0", b"-", b"e9", b"/"])
        raw = (
            raw[:at]
            + data.draw(junk | st.binary(max_size=3))
            + raw[at + data.draw(st.sampled_from([0, 1, 5, 10_000])) :]
        )
    path.write_bytes(raw)
    try:
        assert len(read_fleet(path)) > 0
    except InputError as error:
        assert path.name in str(error)
