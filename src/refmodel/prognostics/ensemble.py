"""The XGBoost members. Remaining life is in horizons throughout, so the fleet's time scale does not matter."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from refmodel.errors import InputError, note
from refmodel.files import PathLike
from refmodel.names import choose
from refmodel.prognostics.describer import Description

if TYPE_CHECKING:  # It takes a second to import, so each function that needs it does.
    import xgboost

EARLY, LATE = 13.0, 10.0  # Cycles of error that cost the same in NASA's S-score.
_LARGEST_EXPONENT = 8.0  # Of the S-score as a loss. Unbounded, one large error overflows every gradient.
DEFAULTS = {
    "n_estimators": 200,
    "max_depth": 4,
    "learning_rate": 0.04,
    "subsample": 0.6,
    "colsample_bytree": 0.4,
    "min_child_weight": 20,
    "gamma": 0.0,
    "reg_alpha": 0.0,
    "reg_lambda": 1.0,
}
SCALE = 100.0  # Targets are in % of the horizon, the size for which gamma and alpha have their usual meaning.


@dataclass(frozen=True)
class EnsembleOptions:
    horizon: float
    loss: str = "squared"
    parameters: Mapping[str, float] = field(default_factory=dict)
    device: str = "cpu"
    threads: int = 1


@dataclass(frozen=True)
class Examples:
    """The trees correct the `plain` forecast."""

    described: Description
    plain: np.ndarray
    remaining: np.ndarray  # In horizons, not capped.
    weight: np.ndarray
    fold: np.ndarray
    whole: np.ndarray  # False for a copy that starts in mid-life.


@cache
def why_unusable() -> str:
    """Empty if XGBoost loads. It needs an OpenMP runtime, which a new Mac lacks."""
    try:
        import xgboost  # noqa: F401
    except ImportError:
        return "XGBoost is not installed whole. Run `pip install --force-reinstall xgboost`."
    except (OSError, ValueError):
        return (
            "XGBoost's library does not load, most likely for want of an OpenMP runtime. Install it: "
            "`brew install libomp` on macOS, the Visual C++ Redistributable on Windows, or libgomp1 on Linux."
        )
    return ""


def usable() -> bool:
    """With a note if it is not. Diagnosis does without it."""
    if reason := why_unusable():
        note(f"Remaining life is left out. {reason}")
    return not reason


def check_usable() -> None:
    if reason := why_unusable():
        raise InputError(reason)


def read_parameters(path: PathLike) -> dict[str, float]:
    check_usable()
    import xgboost

    try:
        given = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        parameters = {choose(name, DEFAULTS, "parameter"): value for name, value in given.items()}
        if not 1 <= parameters.get("n_estimators", 1) <= 100_000:
            raise ValueError("n_estimators must lie from 1 to 100,000")
        probe = {name: value for name, value in parameters.items() if name != "n_estimators"}
        xgboost.train(probe, xgboost.DMatrix(np.eye(2), np.arange(2)), 1)
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{str(error).splitlines()[0]} Give a JSON file as `rul tune` writes it.", path) from None
    return parameters


def tolerance(horizon: float) -> float:
    """NASA's 13 and 10 cycles suit lives of a few hundred. On longer horizons they grow in proportion."""
    return max(1.0, horizon / 150)


def nasa_objective(horizon: float) -> Callable[[np.ndarray, xgboost.DMatrix], tuple[np.ndarray, np.ndarray]]:
    """The S-score's gradient and Hessian, with a bounded exponent and a Hessian of about 1 at no error."""
    early, late = (cycles * tolerance(horizon) * SCALE / horizon for cycles in (EARLY, LATE))

    def objective(predicted: np.ndarray, data: xgboost.DMatrix) -> tuple[np.ndarray, np.ndarray]:
        error = predicted - data.get_label()
        width = np.where(error < 0, early, late)
        cost = np.exp(np.minimum(np.abs(error) / width, _LARGEST_EXPONENT)) * early * late * data.get_weight()
        return np.tanh(error) * cost / width, cost / width**2  # tanh rounds off the kink at zero.

    return objective


def check_device(device: str) -> None:
    """XGBoost falls back to the processor with a mere warning, so ask it what it really used."""
    if device == "cpu":
        return
    check_usable()
    import xgboost

    try:
        with warnings.catch_warnings(action="ignore"):
            probe = xgboost.train({"device": device}, xgboost.DMatrix(np.eye(2), np.arange(2)), 1)
        used = json.loads(probe.save_config())["learner"]["generic_param"]["device"]
    except xgboost.core.XGBoostError:
        used = "cpu"
    if used == "cpu" or not xgboost.build_info()["USE_CUDA"]:
        raise InputError(f"XGBoost cannot use the device {device!r} here. It needs an NVIDIA GPU. Or use --device cpu.")


def _starting_point(plain: np.ndarray) -> np.ndarray:
    """The trees start halfway between the plain forecast and a typical one, which leaves them room to use their own."""
    return (plain + 0.7) / 2


def train_members(examples: Examples, options: EnsembleOptions, held_out: int, seeds: list[int]) -> list[bytes]:
    """Members that never see the fold `held_out`, in XGBoost's own format."""
    import xgboost

    kept = examples.fold != held_out
    features = examples.described.features[kept]
    target = SCALE * np.minimum(examples.remaining[kept], 1)
    data = xgboost.QuantileDMatrix(
        features,
        target,
        weight=examples.weight[kept],
        base_margin=SCALE * _starting_point(examples.plain[kept]),
        max_bin=64,
        nthread=options.threads,
    )
    settings: dict[str, Any] = DEFAULTS | {"min_child_weight": min(DEFAULTS["min_child_weight"], len(target) / 100)}
    settings |= {
        **options.parameters,
        "device": options.device,
        "nthread": options.threads,
        "max_bin": 64,
        "base_score": 0,
    }
    trees = int(settings.pop("n_estimators"))
    objective = nasa_objective(options.horizon) if options.loss == "nasa" else None
    return [
        bytes(xgboost.train(settings | {"seed": seed}, data, trees, obj=objective).save_raw("ubj")) for seed in seeds
    ]


def load_member(stored: bytes) -> xgboost.Booster:
    import xgboost

    return xgboost.Booster({"device": "cpu"}, model_file=bytearray(stored))


def predict(members: list[xgboost.Booster], features: np.ndarray, plain: np.ndarray) -> np.ndarray:
    """Members x rows, in horizons."""
    zero = np.zeros(len(features))  # In place of the stored base score, which XGBoost 3.0 misreads from later versions.
    corrections = np.array([member.inplace_predict(features, base_margin=zero) for member in members], float)
    return (_starting_point(plain) + corrections / SCALE).clip(0, 1)
