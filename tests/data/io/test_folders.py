import pandas as pd
import pytest
from planted import fleet_content

from refmodel import DataNote, InputError, Parts, read_fleet, simulate
from refmodel.data.io.writing import write_table

FLIGHTS = simulate(4, 30, seed=3).flights.astype({"unit": str, "fault": str})
BY_ENGINE = [rows for _, rows in FLIGHTS.groupby("unit")]


@pytest.fixture(
    params=[read_fleet, lambda folder, **roles: Parts.from_folder(folder, **roles).sample], ids=["whole", "parts"]
)
def read(request):
    return request.param


def test_only_finished_parts_with_rows_belong(tmp_path, read):
    for at, rows in enumerate(BY_ENGINE):
        write_table(rows.assign(__null_dask_index__=range(len(rows))), tmp_path / f"jan.parquet/seed={at}/part.parquet")
    write_table(FLIGHTS, tmp_path / "_temporary/0/part.parquet")
    write_table(FLIGHTS[:0], tmp_path / "a-no-rows.parquet")
    for name in ("_SUCCESS", "nothing.parquet", "README.md"):
        (tmp_path / name).touch()
    assert fleet_content(read(tmp_path)) == fleet_content(read_fleet(FLIGHTS))
    assert "seed" not in read_fleet(tmp_path / "jan.parquet/seed=1/part.parquet", nominal="none").columns()


def test_a_null_partition_is_no_label(tmp_path, read):
    table = FLIGHTS.assign(fault=FLIGHTS["fault"].mask(FLIGHTS["cycle"] == 2))
    table.to_parquet(tmp_path, partition_cols=["fault"])
    assert (fleet := read(tmp_path)).classes == read_fleet(table).classes
    assert fleet.labels.tolist() == read_fleet(table).labels.tolist()


def test_roles_come_from_every_file_and_a_missing_column_is_reported(tmp_path, read):
    write_table(FLIGHTS.query("fault != 'nominal'").drop(columns="T50"), tmp_path / "a.parquet")
    write_table(FLIGHTS.query("fault == 'nominal'").drop(columns="T48"), tmp_path / "b.parquet")
    with pytest.warns(DataNote, match="b.parquet: no column T48"):
        fleet = read(tmp_path)
    assert (fleet.roles.nominal, {"T48", "T50"} <= {*fleet.roles.sensors}) == ("nominal", True)


def test_overlapping_exports_of_any_kind_are_one_table(tmp_path, read):
    (tmp_path / "jan.csv").write_text(FLIGHTS.query("cycle <= 20").to_csv(index=False), encoding="utf-16")
    write_table(FLIGHTS.query("cycle > 15").rename(columns=str.upper), tmp_path / "later.tsv")
    assert fleet_content(read(tmp_path)) == fleet_content(read_fleet(FLIGHTS))
    assert fleet_content(read_fleet(sorted(tmp_path.iterdir()))) == fleet_content(read_fleet(FLIGHTS))
    (tmp_path / "log.csv").write_text("unit,cycle,kind\nSIM-001,3,wash\n")
    with pytest.raises(InputError, match=r"log\.csv has other columns"):
        read(tmp_path)


def test_a_log_is_checked_against_the_engines_of_all_parts(tmp_path, read):
    for at, rows in enumerate(BY_ENGINE):
        write_table(rows, tmp_path / f"{at}.parquet")
    with pytest.warns(DataNote, match="no flights here: SIM-009[.]"):
        read(tmp_path, events=pd.DataFrame({"unit": ["SIM-004", "SIM-009"], "cycle": 3, "kind": "wash"}))


def test_the_command_takes_several_files_and_passes_on_each_parts_notes(reasoner, diagnoser):
    diagnoser.save("m")
    for at, rows in enumerate(BY_ENGINE):
        write_table(rows.assign(date="03/02/2026") if at == 3 else rows.assign(date="2026-02-03"), f"in/{at}.csv")
    assert reasoner("diagnose in/0.csv in/1.csv --model m --format csv").stdout.count("SIM-") == 2
    assert "The dates are left out" in reasoner("diagnose in --model m").stderr
    assert "is an input" in reasoner("diagnose in --model m -o in/2.csv", 2).stderr
