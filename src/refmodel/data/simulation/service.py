"""What airline service does to simulated engines and their records. All rates and sizes are assumptions."""

import numpy as np
import pandas as pd

from refmodel.data.simulation import turbofan

_WASH_INTERVAL = 120  # Flights.
_FOULING = 0.0015  # % of each compressor's efficiency and flow per flight.
_SPIKES, _SENTINELS, _GAPS = 0.001, 0.0003, 0.002  # Shares of the readings.
_SHIFT = 7  # Deviations of noise.


def foul(rng: np.random.Generator, health: np.ndarray, engine: np.ndarray, cycle: np.ndarray) -> pd.DataFrame:
    """Add fouling to flights x module health. Returns the log of washes, with engines by number."""
    since_wash = (cycle + rng.integers(_WASH_INTERVAL, size=engine[-1] + 1)[engine]) % _WASH_INTERVAL
    health[:, :6] -= _FOULING * since_wash[:, None]
    washed = since_wash == _WASH_INTERVAL - 1
    return pd.DataFrame({"unit": engine[washed], "cycle": cycle[washed], "kind": "wash"})


def shift_sensors(
    rng: np.random.Generator, table: pd.DataFrame, engine: np.ndarray, late: np.ndarray, healthy: np.ndarray
) -> None:
    """From mid-record, one temperature reads high on one in 45 of the `healthy` engines."""
    for number in rng.choice(healthy, round(len(healthy) / 45), replace=False):
        sensor = rng.choice(["T48", "T50"])
        table.loc[late & (engine == number), sensor] += round(_SHIFT * _noise()[sensor], 4)


def soil(rng: np.random.Generator, table: pd.DataFrame) -> None:
    """Put spikes, -999 and gaps into the sensors' columns."""
    for sensor, noise in _noise().items():
        luck, values = rng.random(len(table)), table[sensor].to_numpy()
        spiked = (values + noise * rng.choice([-1, 1], len(table)) * rng.uniform(8, 40, len(table))).round(4)
        edges = np.cumsum([_SPIKES, _SENTINELS, _GAPS])
        table[sensor] = np.select([luck < edge for edge in edges], [spiked, -999, np.nan], values)


def _noise() -> dict[str, float]:
    constants = turbofan.constants()
    return dict(zip(constants["outputs"].tolist(), constants["noise"].tolist(), strict=True))
