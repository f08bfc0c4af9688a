import shutil
from dataclasses import replace

import pytest
from planted import SMALL_ENSEMBLE, bearings, read_bearings

from refmodel import InputError, Settings, diagnose, learn
from refmodel.prognostics import scores


@pytest.mark.parametrize("scale", [4, 15])
def test_the_nasa_loss_is_safe_on_long_lives(scale):
    table = bearings(40, 6)
    table[["cycle", "rul"]] *= scale
    model = learn(read_bearings(table), replace(SMALL_ENSEMBLE, loss="nasa", horizon=100 * scale))
    found = diagnose(read_bearings(table), model, each_flight=True)["rul"]
    assert found.max() > 90 * scale
    assert scores.rmse(found, table["rul"].clip(upper=100 * scale)) < 12 * scale


def test_a_missing_gpu_is_an_error():
    if shutil.which("nvidia-smi"):
        pytest.skip("this machine has a GPU")
    with pytest.raises(InputError, match="cannot use the device 'cuda'"):
        learn(read_bearings(bearings(5, 0)), Settings(device="cuda"))
