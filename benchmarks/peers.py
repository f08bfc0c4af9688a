"""Time refmodel beside its peers on the same seeded data: python benchmarks/peers.py [--quick] [PART...]

Parts: binned, continuous, python, noisy-or, life. bnlearn needs `Rscript` on the path; Weka needs `java` and
WEKA_JAR; life needs REFMODEL_DATA. A peer that is missing or runs out of time is shown as such.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
import synthetic
from measure import figures, median_time

from refmodel import ReferenceModel

HERE, QUICK = Path(__file__).parent, "--quick" in sys.argv
REPEATS, TIMEOUT = 3, 120 if QUICK else 900
SIZES = [(100_000, 30)] if QUICK else [(100_000, 30), (1_000_000, 50)]


def python(name, path, repeats=REPEATS):
    return figures([sys.executable, HERE / "contenders.py", name, path, repeats], TIMEOUT)


def show(title, ours, **peers):
    for peer in peers.values():
        shared = [step for step in ("fit", "predict", "cv", "query") if step in peer and step in ours]
        peer.update({f"{step} ratio": peer[step] / ours[step] for step in shared})
    table = pd.DataFrame({"refmodel": ours, **peers}).T.infer_objects()
    print(f"\n{title} (seconds)\n{table.to_string(na_rep='', float_format='{:.4g}'.format)}", flush=True)


def binned(folder):
    for rows, columns in SIZES:
        table = synthetic.binned(synthetic.table(rows, columns))
        table.to_parquet(folder / "t.parquet")
        table.to_csv(folder / "t.csv", index=False)
        bnlearn = figures(["Rscript", HERE / "bnlearn.R", folder / "t.csv", REPEATS], TIMEOUT)
        show(f"Pre-binned {rows:,} x {columns}", python("refmodel_tan", folder / "t.parquet", 5), bnlearn=bnlearn)


def continuous(folder):
    table = synthetic.table(*SIZES[0])
    table.to_parquet(folder / "t.parquet")
    header = [f"@attribute {name} numeric" for name in table.columns[:-1]]
    header += [f"@attribute fault {{{','.join(table.fault.cat.categories)}}}", "@data"]
    (folder / "t.arff").write_text("\n".join(["@relation t", *header, table.to_csv(index=False, header=False)]))
    command = ["java", "-cp", os.environ.get("WEKA_JAR"), HERE / "WekaFolds.java", folder / "t.arff", REPEATS]
    weka = figures(command, TIMEOUT) if "WEKA_JAR" in os.environ else {"state": "missing"}
    show("Continuous 100,000 x 30, MDL in each fold", python("refmodel_tan", folder / "t.parquet"), Weka=weka)


def python_peers(folder):
    """Their accuracy is on the training rows, since they are too slow to cross-validate."""
    for rows in (2000,) if QUICK else (10_000,):
        synthetic.binned(synthetic.table(rows, 30)).to_parquet(path := folder / "t.parquet")
        peers = {"pgmpy": python("pgmpy_tan", path, 1), "pyAgrum": python("pyagrum_tan", path, 1)}
        show(f"Pre-binned {rows:,} x 30", python("refmodel_tan", path, 9), **peers)


def noisy_or(folder):
    spec, path = synthetic.reference(2000, 6000), folder / "model.yaml"
    ReferenceModel.from_dict(spec).save(path)
    Path(f"{path}.json").write_text(json.dumps(synthetic.reports(spec, 15)))
    title = "2,000 modes, 6,000 monitors, 15 indicting"
    show(title, python("refmodel_noisy_or", path), pyAgrum=python("pyagrum_loopy", path))
    for modes in (200, 20_000):
        spec = synthetic.reference(modes, 3 * modes)
        model = ReferenceModel.from_dict(spec)
        indicting = [m for m, state in synthetic.reports(spec, 6).items() if state]

        def flight(model=model, indicting=indicting):
            reasoner = model.on_board()
            return [reasoner.report(monitor, 1) for monitor in indicting]

        print(f"One W-algorithm report, {modes:,} modes: {median_time(flight, 200)[0] / 6 * 1e6:.0f} microseconds")


def life(folder):
    path = Path(os.environ.get("REFMODEL_DATA", "")) / "cmapss" / "train_FD004.txt.gz"
    if not path.exists():
        return print("\nRemaining life: REFMODEL_DATA is missing")
    show("Remaining-life training on FD004", python("refmodel_life", path), post=python("post_life", path))


if __name__ == "__main__":
    parts = {"binned": binned, "continuous": continuous, "python": python_peers, "noisy-or": noisy_or, "life": life}
    with tempfile.TemporaryDirectory() as scratch:
        for name in [word for word in sys.argv[1:] if word != "--quick"] or parts:
            parts[name](Path(scratch))
