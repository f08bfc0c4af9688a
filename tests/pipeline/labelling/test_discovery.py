import numpy as np
import pytest
from planted import bearings, read_bearings

from refmodel.pipeline.labelling.discovery import discover_modes


@pytest.mark.parametrize("modes", [1, 2, 3])
def test_planted_modes_are_discovered(modes):
    fleet = discover_modes(read_bearings(bearings(45, 1, modes)))
    assert (len(fleet.faults), fleet.model_labelled) == (modes, True)
    assert len({*zip(fleet.labels[fleet.engines.ends], np.arange(45) % modes, strict=True)}) == modes
    assert not fleet.labels[fleet.engines.starts].any()
    assert any(name.startswith("a_up") for name in fleet.faults)
