import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import enumerated, random_spec

from refmodel import ImpossibleEvidence, ReferenceModel
from refmodel.reasoner.reference import noisy_or

CHANCES = st.sampled_from([0, 1e-4, 0.01, 0.3, 0.9, 1])


@st.composite
def cases(draw):
    modes = {f"f{n}": {"prior": draw(CHANCES)} for n in range(draw(st.integers(1, 5)))}
    monitors = {}
    for n in range(draw(st.integers(1, 6))):
        alarm = draw(st.sampled_from([0, 1e-4, 0.01, 0.01, 0.2, 1]))
        linked = draw(st.lists(st.sampled_from(list(modes))))
        monitors[f"m{n}"] = {"false_alarm": alarm, "detects": {mode: max(alarm, draw(CHANCES)) for mode in linked}}
    return {"failure_modes": modes, "monitors": monitors}, {m: draw(st.sampled_from([1, 1, 0, -1])) for m in monitors}


@settings(max_examples=600)
@given(cases(), st.sampled_from(["noisy-or", "nb"]))
def test_marginals_equal_brute_force(case, method):
    spec, evidence = case
    model, expected = ReferenceModel.from_dict(spec), enumerated(spec, evidence, method == "nb")
    if expected is None:
        with pytest.raises(ImpossibleEvidence, match="impossible under the model"):
            model.reason(evidence, method)
        return
    result = model.reason(evidence, method)
    assert result.probabilities.to_numpy() == pytest.approx(expected[0], abs=1e-9)
    assert result.nominal == pytest.approx(expected[1], abs=1e-9)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(["noisy-or", "nb"]), st.sampled_from([2**23, 1]))
def test_fifteen_indicting_monitors_and_tiny_priors(seed, method, stored):
    spec = random_spec(11, 18, 3, seed, prior=1e-4)
    evidence = {name: int(n < 15) for n, name in enumerate(spec["monitors"])}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(noisy_or, "_STORED_CELLS", stored)
        result = ReferenceModel.from_dict(spec).reason(evidence, method)
    assert result.probabilities.to_numpy() == pytest.approx(enumerated(spec, evidence, method == "nb")[0], abs=1e-9)
    assert not result.approximate
