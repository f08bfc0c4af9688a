from typing import Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import say, show_frame


@click.command("plan")
@shared.data
@shared.model
@click.option("--period", metavar="N|Nd", help="In cycles or days.  [default: a quarter of the horizon]")
@click.option("--periods", type=int, default=4, show_default=True)
@click.option("--turnaround", metavar="N|Nd", help="How long a removed engine is away. Adds the spares needed.")
@click.option("--each-engine", is_flag=True, help="A row per engine, with when its removal is likely.")
@shared.output("Also write the table: .csv, .tsv, .xlsx, .parquet or .json.", required=False)
@shared.form
@shared.roles
@shared.network
@shared.life
@shared.cluster
def command(**options: Any) -> None:
    """Removals per period with a 90% interval, the spares that they need, and which engines."""
    from dataclasses import replace

    from refmodel.cli import inputs
    from refmodel.data.io.writing import ENDINGS, write_table
    from refmodel.pipeline.planning import plan

    inputs.protect(options["output"], options, ENDINGS)
    model = inputs.model(options)
    asked = {name: options[name] for name in ("period", "periods", "turnaround", "priors", "each_engine")}
    parts = inputs.parts(options, model, learning=False)
    table = plan(parts, model, replace(inputs.settings(options), priors=None), **asked)
    shown = table
    if options["each_engine"] and options["form"] == "table":
        shown = table.assign(removal_chance=table["removal_chance"].map("{:.0%}".format))
    show_frame(shown, options["form"], digits=1)
    if options["output"]:
        write_table(table, options["output"])
        say(f"Wrote {options['output']}.")
