import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from refmodel import FleetModel, InputError, diagnose, files, limits, read_fleet, simulate
from refmodel.data.writing import write_table

FIXTURES = Path(__file__).parents[1] / "fixtures/format-1"


def table(result):
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.fixture
def flights(reasoner, model):
    model.save("fleet.model")
    write_table(made := simulate(8, seed=41).flights, "flights.csv")
    return made


def test_help_loads_no_numeric_library():
    code = "import sys; from refmodel.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    assert not {"numpy", "pandas", "pydantic"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


@pytest.mark.parametrize("method", ["tan", "w"])
def test_the_built_in_fleet(reasoner, method):
    result = reasoner(f"diagnose --fault all --method {method} --format csv")
    truth = simulate().flights.groupby("unit", observed=True)["fault"].last().astype(str)
    assert "simulated" in result.stderr
    assert "Roles: unit: unit" in result.stderr
    assert (table(result).set_index("unit")["fault"][truth.index] == truth).mean() > 0.9
    assert ("rul_low" in table(result)) == (method == "tan")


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


def test_evaluate_as_json_and_as_a_plot(reasoner, flights):
    results = json.loads(reasoner("evaluate flights.csv --folds 2 --format json --plot alerts.html").stdout)["results"]
    assert {(r["features"], r["fault"], r["method"]) for r in results} >= {("all", "all", "tan"), ("all", "fan", "nb")}
    confusion = pd.DataFrame(results[-1]["confusion"]).T
    assert results[-1]["fp"] == pytest.approx(
        100 * confusion.loc["nominal", "fan":"hpt"].sum() / confusion.loc["nominal"].sum()
    )
    assert results[-1]["fn"] == pytest.approx(100 * confusion["nominal"][1:].sum() / confusion[1:].to_numpy().sum())
    assert '"false_alerts"' in Path("alerts.html").read_text(encoding="utf-8")


def test_scores_say_which_labels_they_used(reasoner, flights):
    shown = reasoner("rul evaluate flights.csv --model fleet.model").stdout
    assert "raw" in shown
    assert "capped at" in shown


def test_the_study_has_every_seed_and_its_summary(reasoner, flights):
    study = json.loads(reasoner("rul study flights.csv --test flights.csv --members 5 --format json").stdout)
    seeds = pd.DataFrame(study["seeds"]).pivot(index="seed", columns="information", values="rmse_capped")
    assert set(seeds) == {"none", "pc2", "diagnosis"}
    assert seeds.loc["best"].tolist() == seeds.loc[list("12345")].min().tolist()
    assert study["gains"][0]["rmse_capped_change"] == pytest.approx(seeds["diagnosis"]["bag"] - seeds["none"]["bag"])


@pytest.mark.parametrize("states", [("1", "0", ""), ("FAIL", "pass", "Unknown"), ("True", "false", "-1")])
def test_monitor_reports_as_typed(reasoner, states):
    fail, passed, silent = states
    Path("matrix.csv").write_text("mode,a,T2\nfan,1,0\nhpc,1,1\n")
    rows = [f"x;1;{fail};{passed}", f"y;1;{passed};{silent}", f"z;1;{passed};{fail}"]
    Path("reports.csv").write_text("\n".join(["Reports", "Unit;Cycle;A ;t2", *rows]))
    found = table(reasoner("diagnose reports.csv --model matrix.csv --format csv --each-flight"))
    assert found["fault"].tolist() == ["fan", "nominal", "unknown"]
    assert found["evidence"][2].startswith("impossible under the model")


def test_what_is_new_and_the_exit_status(reasoner, flights):
    write_table(flights[flights["cycle"] <= 15], "early.csv")
    reasoner("diagnose early.csv --model fleet.model -o monday.csv --exit-code")
    new = table(
        reasoner(
            "diagnose flights.csv --model fleet.model --since monday.csv -o tuesday.csv --exit-code --format csv", 1
        )
    )
    assert (len(new), set(new["was"])) == (6, {"nominal"})
    assert (
        "Nothing is new" in reasoner("diagnose flights.csv --model fleet.model --since tuesday.csv --exit-code").stderr
    )


def test_users_text_stays_text(reasoner, flights):
    write_table(
        flights.assign(unit=flights["unit"].astype(str).replace({"SIM-001": "=1+1", "SIM-002": "\x1b[31mred"})),
        "odd.parquet",
    )
    shown = reasoner("diagnose odd.parquet --model fleet.model -o out.csv").stdout
    assert "\\x1b[31mred" in shown
    assert "\n'=1+1," in Path("out.csv").read_text()
    assert "Nothing is new" in reasoner("diagnose odd.parquet --model fleet.model --since out.csv -o out.xlsx").stderr
    assert "=1+1" in [row[0] for row in CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()]
    assert b"<f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("diagnose absent.csv", "absent.csv: No such file"),
        ("learn healthy.csv -o m.model --no-rul", "single class"),
        ("diagnose narrow.csv --model fleet.model", "needs the column 'T48'"),
        ("diagnose flights.csv --model fleet.model --fault fam", "Did you mean 'fan'"),
        ("diagnose flights.csv --model fleet.model --method w", "needs a reference model"),
        ("diagnose flights.csv --model fleet.model --priors fan=2", "from 0 to 1"),
        ("diagnose flights.csv --model fleet.model --horizon 9", "settled when a model is learned"),
        ("diagnose flights.csv --model cut.model", "cut.model is damaged"),
        ("diagnose flights.csv --model pickled.model", "pickled.model is damaged"),
        ("diagnose flights.csv --model newer.model", "newer version"),
        ("diagnose flights.csv --model fleet.model -o ./flights.csv", "is an input"),
        ("diagnose flights.csv --model fleet.model --state fleet.model", "is an input"),
        ("learn flights.csv -o flights.csv", "is an input"),
        ("graph -o picture.gif", "must end in"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(reasoner, flights, line, message):
    write_table(flights.query("fault == 'nominal'").drop(columns="rul"), "healthy.csv")
    write_table(flights.drop(columns="T48"), "narrow.csv")
    Path("cut.model").write_bytes(Path("fleet.model").read_bytes()[:5000])
    pd.to_pickle(flights, "pickled.model")
    with zipfile.ZipFile("newer.model", "w") as archive:
        archive.writestr("model.json", '{"format": 2}')
    assert message in reasoner(line, 2).stderr


def test_a_model_that_unpacks_past_the_limit(flights, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        FleetModel.load("fleet.model")


@settings(max_examples=60)
@given(st.floats(0, 1), st.binary(min_size=1, max_size=4))
def test_a_mangled_model_opens_or_is_called_damaged(tmp_path_factory, where, junk):
    raw, path = (FIXTURES / "fleet.model").read_bytes(), tmp_path_factory.getbasetemp() / "mangled.model"
    at = int(where * len(raw))
    path.write_bytes(raw[:at] + junk + raw[at + len(junk) :])
    try:
        assert len(FleetModel.load(path).forecaster.members) == 5
    except InputError as error:
        assert "mangled.model" in str(error)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_earlier_output_whole(tmp_path, failure):
    files.write_text(path := tmp_path / "out.csv", "earlier")
    with pytest.raises((KeyboardInterrupt, InputError)), files.replacing(path) as draft:
        draft.write_text("half")
        raise failure
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.csv", "earlier")]
