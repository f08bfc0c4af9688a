import pandas as pd
import pytest

from refmodel import InputError, ReferenceModel


@pytest.mark.parametrize(
    "text",
    [
        "mode,a,b\nfan,1,0\nhpc,1,1\n",
        "\ufeffMatrix\r\n\r\n;a;b;\r\nfan ;X;;\r\n;;;\r\nhpc;yes;1,0;\r\n",
        "b\tFailure mode\ta\n0\tfan\t1\n1\thpc\t1",
    ],
)
def test_a_dependency_matrix(tmp_path, text):
    (tmp_path / "matrix.csv").write_bytes(text.encode())
    spec = ReferenceModel.load(tmp_path / "matrix.csv").spec
    assert {name: m.detects for name, m in spec.monitors.items()} == {"a": {"fan": 1, "hpc": 1}, "b": {"hpc": 1}}
    assert (spec.failure_modes["fan"].prior, spec.monitors["a"].false_alarm) == (0.001, 0)


def test_a_matrix_in_xlsx_with_other_probabilities(reasoner):
    pd.DataFrame({"mode": ["fan", "hpc"], "prior": [0.05, None], "a": [1, 0.7]}).to_excel("m.xlsx", index=False)
    reasoner("reference import m.xlsx -o m.yaml --detection 0.9 --false-alarm 0.01 --prior 0.02")
    model = ReferenceModel.load("m.yaml")
    assert (model.links.prior.tolist(), model.spec.monitors["a"].detects) == ([0.05, 0.02], {"fan": 0.9, "hpc": 0.7})


@pytest.mark.parametrize(
    "text",
    [
        "mode,T48,Wf,prior\nhpt,0.7,-0.4,0.01\nleak,,0.2,\n",
        "Maker's table\n\nFault;T48;Wf;Prior;Notes\nhpt;+0,7 %;-0,4%;0,01;worn\nleak;-;0,2;;\n",
    ],
)
def test_a_makers_table_as_it_is_saved(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    percent, signs = (ReferenceModel.from_signatures(tmp_path / "table.csv", kind).spec for kind in ("percent", "sign"))
    assert percent.signatures == {"hpt": {"T48": "0.7%", "Wf": "-0.4%"}, "leak": {"Wf": "0.2%"}}
    assert [mode.prior for mode in percent.failure_modes.values()] == [0.01, 0.001]
    assert signs.signatures["hpt"] == {"T48": "up", "Wf": "down"}


@pytest.mark.parametrize(
    ("cell", "complaint"), [("3%", "--signatures percent"), ("much", "much"), ("0", "no sensor moves")]
)
def test_a_bad_cell_of_a_makers_table_is_named(tmp_path, cell, complaint):
    (tmp_path / "table.csv").write_text(f"mode,T48\nhpt,{cell}\nfan,2\n")
    with pytest.raises(InputError, match=f"table.csv.*{complaint}"):
        ReferenceModel.from_signatures(tmp_path / "table.csv", "absolute")


@pytest.mark.parametrize("kind", ["sign", "percent"])
def test_a_first_row_of_signs_is_no_row_of_units(tmp_path, kind):
    (tmp_path / "table.csv").write_text("ID,Mode,T48 (%),Wf,Nc\nA,hpt,+,-,-\nB,fan,0,0,up\nC,lpc,down,0,0\n")
    found = ReferenceModel.from_signatures(tmp_path / "table.csv", kind).spec.signatures
    assert found == {"hpt": {"T48": "up", "Wf": "down", "Nc": "down"}, "fan": {"Nc": "up"}, "lpc": {"T48": "down"}}
