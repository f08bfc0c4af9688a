import numpy as np
import pytest

from refmodel import ReferenceModel


def test_weights_add_up_to_the_log_odds():
    evidence = {"SmLPC_drift": -3.0, "turbine_hot": 1, "core_speed_low": 0, "fuel_flow_low": 1}
    result = ReferenceModel.turbofan().reason(evidence, "nb")
    weights = result.explain("hpt")
    assert weights["weight"].sum() + np.log(0.02 / 0.98) == pytest.approx(
        np.log(result.probabilities["hpt"] / result.nominal)
    )
    assert weights["bearing"][["turbine_hot", "core_speed_low", "fuel_flow_low"]].tolist() == [
        "for",
        "against",
        "unexplained",
    ]


def test_the_next_monitor_has_the_most_information_per_cost():
    model, evidence = ReferenceModel.turbofan(), {"lpc_margin_low": 1, "turbine_hot": 1}

    def entropy(more):
        result = model.reason(evidence | more, "nb")
        return -sum(p * np.log2(p) for p in (result.nominal, *result.probabilities))

    result = model.reason(evidence, "nb")
    fires = 0.01 + 0.97 * result.probabilities["hpt"]
    checks = result.next_monitors()
    expected = entropy({}) - fires * entropy({"borescope_hpt": 1}) - (1 - fires) * entropy({"borescope_hpt": 0})
    assert checks.loc["borescope_hpt", "bits"] == pytest.approx(expected)
    assert (checks["bits"].idxmax(), checks.index[0]) == ("borescope_hpt", "core_speed_low")
