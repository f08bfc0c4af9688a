from typing import Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import say, show_frame


@click.command("trend")
@shared.data
@shared.model
@shared.output("Write the table here in place of printing it: .csv, .tsv, .xlsx, .parquet or .json.", required=False)
@shared.form
@shared.roles
@shared.seed
@shared.cluster
def command(**options: Any) -> None:
    """Each sensor's residual, wear and drift per flight, and the readings set aside."""
    from refmodel.cli import inputs
    from refmodel.data.io.writing import ENDINGS, write_table
    from refmodel.pipeline.trending import trend

    inputs.protect(options["output"], options, ENDINGS)
    model = inputs.model(options)
    table = trend(inputs.parts(options, model, learning=False), model, inputs.settings(options))
    if options["output"]:
        write_table(table, options["output"])
        say(f"Wrote {options['output']}.")
    else:
        show_frame(table, options["form"], digits=4)
