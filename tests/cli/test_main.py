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
