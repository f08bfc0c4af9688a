from typing import Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import say


@click.command("export")
@click.option("--model", metavar="PATH", required=True, help="A learned model, or a reference model.")
@shared.output("The network to write: .xmlbif (or .bifxml), .bif or .net.")
@shared.method
def command(**options: Any) -> None:
    """Write a model's network for other Bayesian-network tools."""
    from refmodel.cli import inputs
    from refmodel.models.network import Network
    from refmodel.pipeline.drawing import network_to_export
    from refmodel.reasoner.export import exchange

    inputs.protect(options["output"], options)
    model = inputs.model(options)
    assert model is not None
    part = network_to_export(model, options["method"])
    if isinstance(part, Network):
        exchange.export(exchange.network_nodes(part, "fault"), options["output"])
    else:
        part.export(options["output"], options["method"] or "noisy-or")
    say(f"Wrote {options['output']}.")
