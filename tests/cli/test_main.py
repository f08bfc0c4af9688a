import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from refmodel.data.io.writing import write_table


def test_help_loads_no_numeric_library():
    code = "import sys; from refmodel.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    assert not {"numpy", "pandas", "pydantic"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("diagnose absent.csv", "absent.csv: No such file"),
        ("evaluate healthy.csv", "single class"),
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
        archive.writestr("model.json", '{"format": 3}')
    assert message in reasoner(line, 2).stderr


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_a_closed_pipe_is_no_alert(reasoner, flights):
    line = [sys.executable, "-m", "refmodel", "trend", "flights.csv", "--model", "fleet.model"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 141


def test_a_fault_of_our_own_is_no_alert(reasoner, monkeypatch):
    monkeypatch.setattr("refmodel.cli.inputs.protect", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in reasoner("diagnose", 3).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_is_no_alert(reasoner):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    ended = run(f"from refmodel.cli import main; {limit}; main('simulate --engines 3 -o f.xlsx'.split())")
    assert (ended.returncode, "Traceback" in ended.stderr, list(Path().iterdir())) == (2, False, [])


def test_without_openmp_it_names_the_cure_and_still_diagnoses(reasoner, flights):
    Path("xgboost.py").write_text("raise ValueError('XGBoost Library (libxgboost.dylib) could not be loaded.')")
    ended = run("from refmodel.cli import main; main('diagnose flights.csv --model fleet.model'.split())")
    assert (ended.returncode, "brew install libomp" in ended.stderr, "SIM-" in ended.stdout) == (0, True, True)


def test_drawing_says_nothing_of_fonts(reasoner):
    reasoner("reference example -o m.yaml")
    assert (
        run("from refmodel.cli import main; main('graph --model m.yaml -o g.png'.split())").stderr == "Wrote g.png.\n"
    )


def test_the_encoding_reaches_a_dependency_matrix(reasoner):
    Path("m.csv").write_bytes("\n".join(["mode,low", "шип,1"]).encode("cp1251"))
    Path("r.csv").write_text("low\n1\n")
    assert "шип" in reasoner("diagnose r.csv --model m.csv --encoding cp1251").stdout
