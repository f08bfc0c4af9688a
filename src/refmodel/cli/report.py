from typing import Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import say


@click.command("report")
@shared.data
@shared.output("The page to write, as .html.")
@shared.model
@shared.method
@shared.roles
@shared.network
@shared.life
@shared.no_rul
def command(**options: Any) -> None:
    """Write the fleet page: one HTML file that works offline."""
    from dataclasses import replace

    from refmodel.cli import inputs
    from refmodel.data.parts import Parts
    from refmodel.pages.fleet_page import write_fleet_page
    from refmodel.pipeline.diagnose_options import DiagnoseOptions
    from refmodel.pipeline.model_choice import models_for

    inputs.protect(options["output"], options, (".html", ".htm"))
    model = inputs.model(options)
    fleet = inputs.fleet(options, model, learning=False)
    models = models_for(Parts.of(fleet), model, replace(inputs.settings(options), priors=None))
    write_fleet_page(fleet, models, DiagnoseOptions(options["method"], priors=options["priors"]), options["output"])
    say(f"Wrote {options['output']}.")
