from typing import Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import say


@click.command("export")
@click.option("--model", metavar="PATH", required=True, help="A learned model, or a reference model.")
@shared.output("The network to write: .xmlbif, .bif or .net.")
@shared.method
def command(**options: Any) -> None:
    """Write a model's network for other Bayesian-network tools."""
    from refmodel.cli import inputs
    from refmodel.models.network import Network
    from refmodel.pipeline.drawing import network_for
    from refmodel.pipeline.fleet_model import BINNED, FleetModel
    from refmodel.reasoner.export import exchange

    inputs.protect(options["output"], options)
    model = inputs.model(options)
    assert model is not None
    part = network_for(model, options["method"])
    if isinstance(model, FleetModel) and BINNED in model.networks and isinstance(part, Network):
        say("These formats lack the Gaussian nodes of this model, so the file has bins of the same features.")
        part = model.networks[BINNED]
    if isinstance(part, Network):
        exchange.export(exchange.network_nodes(part, "fault"), options["output"])
    else:
        part.export(options["output"], options["method"] or "noisy-or")
    say(f"Wrote {options['output']}.")
