from pathlib import Path
from typing import Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import say
from refmodel.errors import InputError

_SHARE = click.FloatRange(0, 1)
_PART_FLIGHTS = 200_000


@click.command("simulate")
@shared.output("A table (.csv, .tsv, .xlsx, .parquet, .csv.gz), or a new folder for Parquet parts.")
@click.option("--engines", type=click.IntRange(1), help="[default: the 60 of the built-in fleet]")
@click.option(
    "--flights",
    type=click.IntRange(1, 10_000_000),
    help="Per engine, at most.  [default: 200; 150 with --engines]",
)
@click.option("--faults", default="fan,hpc,hpt", show_default=True, help="Of fan, lpc, hpc, hpt and lpt.")
@click.option("--faulty", type=_SHARE, help="The share of engines with a fault.  [default: 0.25; 0.75 with --engines]")
@click.option(
    "--in-service/--clean",
    default=None,
    help="Fouling and washes, dirty readings, double faults and shifted sensors.  [default: unless --engines]",
)
@click.option(
    "--abrupt",
    type=_SHARE,
    default=0.5,
    show_default=True,
    help="The share of faults that start with a jump.",
)
@click.option(
    "--sensor-fault",
    metavar="T48=2|T48=stuck",
    help="Bias a sensor by a percentage, or freeze it, from mid-record.",
)
@click.option("--recordings", is_flag=True, help="Many samples per flight: climb, cruise and descent.")
@click.option("--findings", metavar="FILE", help="Write shop findings here, and leave the labels out of the table.")
@click.option("--events", metavar="FILE", help="Wash, repair and overhaul the engines, and write the log here.")
@shared.seed
def command(output: str, engines: int | None, flights: int | None, seed: int, **options: Any) -> None:
    """Write a simulated fleet: the built-in one, or with --engines a clean set to learn from."""
    import pandas as pd

    from refmodel import parallel
    from refmodel.data.io.writing import write_table
    from refmodel.data.simulation.recordings import recordings
    from refmodel.data.simulation.simulator import fleet_shape, simulate
    from refmodel.progress import track

    if options["in_service"] is None:
        options["in_service"] = engines is None
    engines, flights, options["faulty"] = fleet_shape(engines, flights, options["faulty"])
    logs = {name: options.pop(name) for name in ("findings", "events")}
    named = [Path(path).resolve() for path in (output, *logs.values()) if path]
    folder, sampled = not Path(output).suffix, options.pop("recordings")
    if len(set(named)) < len(named) or (folder and any(Path(output).glob("*"))):
        raise InputError("each output needs a name of its own, and a folder must be new or empty.")
    options |= {"faults": options["faults"].split(","), "maintenance": bool(logs["events"])}
    tables: dict[str, list[pd.DataFrame]] = {"flights": [], "findings": [], "events": []}
    for part, block in enumerate(track(parallel.blocks(engines, _PART_FLIGHTS // flights), "Simulating")):
        made = simulate(block.stop - block.start, flights, seed, first_unit=block.start + 1, **options)
        table = made.flights.drop(columns=["fault", "rul"]) if logs["findings"] else made.flights
        table = recordings(table, seed) if sampled else table
        if folder:
            write_table(table, Path(output) / f"part-{part:05}.parquet")
        for name, frame in (
            ("flights", table[:0] if folder else table),
            ("findings", made.findings),
            ("events", made.events),
        ):
            tables[name].append(frame.copy() if folder else frame)
    for name, path in (("flights", None if folder else output), *logs.items()):
        if path:
            write_table(pd.concat(tables[name], ignore_index=True), path)
    say(f"Wrote {output}: {engines:,} simulated engines.")
