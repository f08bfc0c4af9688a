import pytest
from planted import enumerated, random_spec

from refmodel import ReferenceModel


@pytest.mark.parametrize("seed", range(4))
def test_a_large_group_is_approximate_and_close(seed):
    spec = random_spec(14, 40, 3, seed, prior=0.005)
    evidence = {name: int(n < 30) for n, name in enumerate(spec["monitors"])}
    result = ReferenceModel.from_dict(spec).reason(evidence)
    assert result.approximate
    assert result.probabilities.to_numpy() == pytest.approx(enumerated(spec, evidence)[0], abs=0.02)
