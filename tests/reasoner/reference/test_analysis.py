import pytest

from refmodel import ReferenceModel


def test_analysis():
    twin = {"false_alarm": 0, "detects": {"a": 1, "b": 1}}
    monitors = {"x": twin, "y": twin, "z": {"false_alarm": 0.1, "detects": {"c": 0.8}}, "idle": {"false_alarm": 0}}
    found = ReferenceModel.from_dict(
        {"failure_modes": {m: {"prior": 0.2} for m in "abcd"}, "monitors": monitors}
    ).analyze()
    assert (found.undetected, found.indistinguishable, found.redundant, found.idle) == (
        ["d"],
        [["a", "b"]],
        [["x", "y"]],
        ["idle"],
    )
    assert found.rates.loc["c", "isolation"] == pytest.approx(0.8, abs=0.02)
    assert found.rates.loc["a"].tolist() == [2, 1, 0]
    assert found.false_alarm == pytest.approx(0.1, abs=0.01)
