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
    from refmodel.pages.fleet import write_fleet_page
    from refmodel.pipeline.diagnosis import Panel, Question

    inputs.protect(options["output"], options, (".html", ".htm"))
    model = inputs.model(options)
    fleet = inputs.fleet(options, model, learning=False)
    panel = Panel.convene(Parts.of(fleet), model, replace(inputs.settings(options), priors=None))
    write_fleet_page(fleet, panel, Question(options["method"], priors=options["priors"]), options["output"])
    say(f"Wrote {options['output']}.")
