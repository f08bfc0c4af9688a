import pandas as pd
import pytest

from refmodel import ReferenceModel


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
