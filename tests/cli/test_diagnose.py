import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from planted import printed_table
from python_calamine import CalamineWorkbook

from refmodel import diagnose, read_fleet, simulate
from refmodel.data.io.writing import write_table


@pytest.mark.parametrize("method", ["tan", "w"])
def test_the_built_in_fleet(reasoner, method):
    result = reasoner(f"diagnose --fault all --method {method} --format csv")
    truth = simulate().flights.groupby("unit", observed=True)["fault"].last().astype(str)
    assert "simulated" in result.stderr
    assert "Roles: unit: unit" in result.stderr
    assert (printed_table(result).set_index("unit")["fault"][truth.index] == truth).mean() > 0.9
    assert "rul_low" in printed_table(result)


def test_a_saved_model_gives_the_same_answers_in_a_new_process(flights, model):
    command = [
        sys.executable,
        "-m",
        "refmodel",
        "diagnose",
        "flights.csv",
        "--model",
        "fleet.model",
        "--format",
        "json",
    ]
    found = pd.DataFrame(json.loads(subprocess.check_output(command)))
    expected = diagnose(read_fleet(flights), model)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-9)


@pytest.mark.parametrize("states", [("1", "0", ""), ("FAIL", "pass", "Unknown"), ("True", "false", "-1")])
def test_monitor_reports_as_typed(reasoner, states):
    fail, passed, silent = states
    Path("matrix.csv").write_text("mode,a,T2\nfan,1,0\nhpc,1,1\n")
    rows = [f"x;1;{fail};{passed}", f"y;1;{passed};{silent}", f"z;1;{passed};{fail}"]
    Path("reports.csv").write_text("\n".join(["Reports", "Unit;Cycle;A ;t2", *rows]))
    for option, why in (("--each-alone", "impossible under the model"), ("", "unexplained: T2")):
        found = printed_table(reasoner(f"diagnose reports.csv --model matrix.csv --format csv --each-flight {option}"))
        assert found["fault"].tolist() == ["fan", "nominal", "unknown"]
        assert found["evidence"][2].startswith(why)


def test_what_is_new_and_the_exit_status(reasoner, flights):
    write_table(flights[flights["cycle"] <= 15], "early.csv")
    reasoner("diagnose early.csv --model fleet.model -o monday.csv --exit-code")
    new = printed_table(
        reasoner(
            "diagnose flights.csv --model fleet.model --since monday.csv -o tuesday.csv --exit-code --format csv", 1
        )
    )
    assert (new["alert"].sum(), set(new["was"])) == (6, {"nominal"})
    assert (
        "Nothing is new" in reasoner("diagnose flights.csv --model fleet.model --since tuesday.csv --exit-code").stderr
    )


def test_users_text_stays_text(reasoner, flights):
    write_table(
        flights.assign(unit=flights["unit"].astype(str).replace({"SIM-001": "=1+1", "SIM-002": "\x1b[31mred"})),
        "odd.parquet",
    )
    shown = reasoner("diagnose odd.parquet --model fleet.model --all -o out.csv").stdout
    assert "\\x1b[31mred" in shown
    assert "\n'=1+1," in Path("out.csv").read_text()
    assert "Nothing is new" in reasoner("diagnose odd.parquet --model fleet.model --since out.csv -o out.xlsx").stderr
    assert "=1+1" in [row[0] for row in CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()]
    assert b"<f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


def test_the_first_screen_lists_what_needs_attention_and_counts_the_rest(reasoner):
    lines = reasoner("diagnose --fault all --no-rul").stdout.splitlines()
    flights = simulate().flights
    truth = flights.groupby("unit", observed=True)["fault"].last().astype(str)
    shown = {line.split()[0]: set(line.split()[2].split("+")) for line in lines if line.startswith("SIM")}
    (shifted,) = (unit for unit, faults in shown.items() if faults == {"nominal"})
    assert shown == {u: set(f.split("+")) for u, f in truth.items() if f != "nominal" or u == shifted}
    assert truth.str.contains("+", regex=False).sum() == 1
    assert lines[-1] == "Healthy: 44 of 60 engines. --all lists them too."
    assert len(lines) <= 24
