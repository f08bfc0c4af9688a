from typing import Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import say


@click.command("graph")
@shared.data
@shared.output("The picture to write: .svg, .png, .pdf or .dot.")
@shared.model
@shared.fault
@shared.method
@shared.roles
@shared.network
def command(**options: Any) -> None:
    """Draw a learned network, or a reference model."""
    from refmodel.cli import inputs
    from refmodel.pipeline import drawing
    from refmodel.reasoner.export import graphs

    inputs.protect(options["output"], options, graphs.ENDINGS)
    model = inputs.model(options) or drawing.learn_to_draw(
        inputs.fleet(options), inputs.settings(options), options["fault"]
    )
    graphs.save(drawing.draw(model, options["method"], options["fault"]), options["output"])
    say(f"Wrote {options['output']}.")
