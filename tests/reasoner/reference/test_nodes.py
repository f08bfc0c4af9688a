import pytest
from planted import enumerated, random_spec

from refmodel import ReferenceModel


def test_a_reference_model_in_pgmpy():
    from pgmpy.inference import VariableElimination

    spec = random_spec(5, 6, 3, seed=0)
    model, words = ReferenceModel.from_dict(spec), {"m0": "indicts", "m1": "exonerates"}
    several = VariableElimination(model.to_pgmpy())
    marginals = [several.query([mode], words, show_progress=False).values[1] for mode in spec["failure_modes"]]
    assert marginals == pytest.approx(enumerated(spec, {"m0": 1, "m1": 0})[0], abs=1e-9)
    single = VariableElimination(model.to_pgmpy("nb")).query(["fault"], words, show_progress=False).values[1:]
    assert single == pytest.approx(enumerated(spec, {"m0": 1, "m1": 0}, at_most_one=True)[0], abs=1e-9)
