"""Time every command on fleets of several shapes: python benchmarks/scaling.py [SHAPE...]

"small" and "tall" differ tenfold in flights, which shows how time and memory grow.
`python benchmarks/scaling.py cluster` learns and diagnoses ten million flights on two workers of 2 GB.
"""

import sys
import tempfile
from pathlib import Path

import synthetic
from measure import run

from refmodel.data.io.writing import write_table

SHAPES = {
    "small": {"engines": 500, "flights": 200},
    "tall": {"engines": 5000, "flights": 200},
    "wide": {"engines": 60, "flights": 150, "sensors": 500},
    "classes": {"engines": 400, "flights": 100, "faults": 40, "sensors": 20},
    "short": {"engines": 20_000, "flights": 6},
    "long": {"engines": 6, "flights": 30_000},
    "empty": {"engines": 500, "flights": 200, "empty": 0.1},
}
REFERENCE = """
failure_modes: {f0: {prior: 0.1}, f1: {prior: 0.1}, f2: {prior: 0.1}}
monitors:
  high: {when: {indicator: s0, above: 39}, false_alarm: 0.05, detects: {f0: 0.6, f1: 0.5}}
  low: {when: {indicator: s1, below: 31}, false_alarm: 0.05, detects: {f2: 0.6}}
"""
COMMANDS = [
    "learn {0}/fleet.csv -o {0}/fleet.model",
    "diagnose {0}/fleet.csv --model {0}/fleet.model",
    "diagnose {0}/fleet.csv --model {0}/fleet.model --each-flight --no-rul --format csv",
    "diagnose {0}/fleet.csv",
    "diagnose {0}/fleet.csv --model {0}/model.yaml --each-flight --format csv",
    "evaluate {0}/fleet.csv",
    "graph {0}/fleet.csv -o {0}/graph.svg",
    "review {0}/model.yaml {0}/fleet.csv -o {0}/review",
    "report {0}/fleet.csv --model {0}/fleet.model -o {0}/fleet.html",
]
CLUSTER = [
    "simulate -o {0}/fleet --engines 70000",
    "learn {0}/fleet -o {0}/fleet.model --workers 2 --memory-limit 2GB",
    "diagnose {0}/fleet --model {0}/fleet.model --format csv --workers 2 --memory-limit 2GB",
]


def timed(shape, commands, folder):
    for command in commands:
        status, _, seconds, megabytes = run([sys.executable, "-m", "refmodel", *command.format(folder).split()], 900)
        outcome = "" if status == 0 else "timed out" if status is None else "failed"
        print(f"{shape:8}{seconds:8.2f} s{megabytes:7.0f} MB  {command.replace('{0}/', '')} {outcome}", flush=True)


if __name__ == "__main__":
    timed("", ["--help"], "")
    for shape in sys.argv[1:] or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            if shape != "cluster":
                write_table(synthetic.fleet(**SHAPES[shape]), Path(folder, "fleet.csv"))
                Path(folder, "model.yaml").write_text(REFERENCE)
            timed(shape, CLUSTER if shape == "cluster" else COMMANDS, folder)
