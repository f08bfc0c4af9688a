import pandas as pd
import pytest
from planted import fleet_content

from refmodel import DataNote, InputError, read_fleet, simulate

FLIGHTS = simulate(3, 12).flights.drop(columns="rul")


def workbook(path, dropped=()):
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        pd.DataFrame({"unit": ["SIM-001"], "cycle": 3, "fault": "fan"}).to_excel(
            book, sheet_name="Findings", index=False
        )
        FLIGHTS.assign(T48=0.0, more=1).to_excel(book, sheet_name="Old", index=False)
        book.sheets["Old"].hide()
        for above, (unit, rows) in enumerate(FLIGHTS.groupby("unit", observed=True)):
            rows.drop(columns=list(dropped)).to_excel(book, sheet_name=unit, index=False, startrow=above)
    return path


def test_the_visible_sheets_that_share_a_header_are_one_table(tmp_path):
    with pytest.warns(DataNote, match="SIM-001, SIM-002, SIM-003. Hidden or with another header: Findings, Old"):
        assert fleet_content(read_fleet(workbook(tmp_path / "f.xlsx"))) == fleet_content(read_fleet(FLIGHTS))


def test_a_sheets_name_may_be_the_engines(tmp_path):
    with pytest.raises(InputError, match="--unit sheet"):
        read_fleet(workbook(tmp_path / "f.xlsx", ["unit"]))
    assert fleet_content(read_fleet(tmp_path / "f.xlsx", unit="sheet")) == fleet_content(read_fleet(FLIGHTS))


def test_an_error_cell_is_a_gap_and_a_word_is_placed_by_sheet(tmp_path):
    def read(formula, value):
        with pd.ExcelWriter(tmp_path / "f.xlsx", engine="xlsxwriter") as book:
            for name, rows in (("A", FLIGHTS[:6]), ("B", FLIGHTS[6:])):
                rows.to_excel(book, sheet_name=name, index=False)
            book.sheets["B"].write_formula(1, FLIGHTS.columns.get_loc("T48"), formula, None, value)
        return read_fleet(tmp_path / "f.xlsx")

    assert pd.isna(read("=1/0", "#DIV/0!").columns()["T48"][6])
    with pytest.raises(InputError, match="row 2 of sheet B, column 'T48'"):
        read('="hot"', "hot")
