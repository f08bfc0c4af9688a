"""Fit the simulator's coefficients.

    python scripts/fit_engine.py DATA/engine > src/refmodel/data/simulation/turbofan.json

The folder holds steady states of the high-bypass turbofan example of NASA's pyCycle, the wear of
Saxena et al. (2008, Table 3), and the scatter of healthy C-MAPSS FD002 engines.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from refmodel.data.indicators.polynomial import quadratic_terms

OUTPUTS = ["SmFan", "SmLPC", "SmHPC", "Wf", "T48", "T2", "T50", "P2", "Nf", "Nc"]
# C-MAPSS has no T48 or Wf, so their nearest kin stand in. Margin noise is an assumption, in points.
NOISE_LIKE = {"Wf": "phi", "T48": "T30", "T50": "T50", "Nf": "Nc", "Nc": "Nc"}
MARGIN_NOISE = 0.25


def rounded(values):
    return np.vectorize(lambda value: float(f"{value:.5g}"))(values).tolist()


def main(folder):
    points = pd.read_csv(folder / "cycle_points.csv")
    inputs = points.loc[:, "alt":"lpt_flow"]
    centre, scale = np.array(rounded(inputs.mean())), np.array(rounded(inputs.std()))
    targets = np.log(points[OUTPUTS].to_numpy())
    terms = quadratic_terms(((inputs - centre) / scale).to_numpy())
    fit = RidgeCV(alphas=np.logspace(-3, 2, 11), alpha_per_target=True).fit(terms, targets)
    for name, error in zip(OUTPUTS, np.sqrt(-fit.best_score_), strict=True):
        print(f"{name}: leave-one-out error {100 * error:.2f}%", file=sys.stderr)
    wear = pd.read_csv(folder / "wear.csv").assign(parameter=lambda w: w.parameter.str.lower())
    wear = wear.set_index("parameter").reindex(inputs.columns[4:])
    for kind in ("eff", "flow"):  # The source has no HPC row; it wears like the LPC.
        wear.loc[f"hpc_{kind}"] = wear.loc[f"lpc_{kind}"]
    scatter = pd.read_csv(folder / "sensor_noise.csv", index_col=0)
    share = scatter.sd_within_engine / scatter["mean"]
    noise = [share[NOISE_LIKE[n]] * points[n].mean() if n in NOISE_LIKE else 0.0 for n in OUTPUTS]
    engine = {
        "inputs": list(inputs.columns),
        "outputs": OUTPUTS,
        "centre": centre.tolist(),
        "scale": scale.tolist(),
        "intercept": fit.intercept_.round(6).tolist(),
        "coefficients": rounded(fit.coef_),
        "initial_wear": rounded(wear.initial_pct),
        "wear_per_flight": rounded((wear.cycles3000_pct - wear.initial_pct) / 3000),
        "noise": rounded([MARGIN_NOISE] * 3 + noise[3:]),
    }
    print("{\n" + ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in engine.items()) + "\n}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
