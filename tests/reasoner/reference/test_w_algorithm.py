from refmodel import ReferenceModel


def test_groups_open_shrink_and_close():
    reasoner = ReferenceModel.turbofan().on_board()
    (group,) = reasoner.report("lpc_margin_low", 1)
    assert set(group.ranking) == {"fan", "hpc", "hpt"}
    assert "core_speed_low" in group.of_interest
    assert set(reasoner.report("turbine_hot", "fail")[0].ranking) == {"hpc", "hpt"}
    assert set(reasoner.report("core_speed_low", True)[0].ranking) == {"hpt"}
    assert len(reasoner.report("fuel_flow_low", 1)) == 2
    for monitor in ("lpc_margin_low", "turbine_hot", "core_speed_low"):
        reasoner.report(monitor, 0)
    assert reasoner.report("fuel_flow_low", "pass") == []


def test_only_strict_elimination_loses_a_fault_to_one_wrong_report():
    model = ReferenceModel.turbofan()
    evidence = {"turbine_hot": 1, "core_speed_low": 1, "hpc_margin_high": 0}
    assert model.reason(evidence, "w").probabilities.idxmax() == "hpt"
    assert model.reason(evidence, "w", strict=True).probabilities["hpt"] == 0
