import numpy as np
from planted import SIGNATURES, each_flight, moved, pump, pump_history, pump_spec

from refmodel import ReferenceModel, learn, read_fleet


def test_like_directions_are_confused_whatever_their_length():
    near = {"crack": {"prior": 0.01, "signature": {"a": 12, "b": 9, "e": -6}}}
    found = ReferenceModel.from_dict(pump_spec(modes=near)).analyze()
    assert found.signatures.confused == found.indistinguishable == [["leak", "crack"]]
    assert found.signatures.like_a_sensor == ["seal"]
    assert found.undetected == []


def test_the_smallest_size_is_found_and_a_third_of_it_is_not():
    model = learn(
        read_fleet(pump_history(), conditions="load", label="none"), reference=ReferenceModel.from_dict(pump_spec())
    )
    step = model.reference.analyze().signatures.table["smallest_size"]["rub"] * np.array(SIGNATURES["rub"])
    found = [
        sum(
            each_flight(moved(pump(unit, 110), 100, share * step), model)["fault"].iloc[-1] == "rub"
            for unit in range(50, 60)
        )
        for share in (1, 1 / 3)
    ]
    assert found[0] >= 8
    assert found[1] <= 2
