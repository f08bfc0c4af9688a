from typing import Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import say
from refmodel.errors import InputError
from refmodel.names import listing


@click.command("learn")
@shared.data
@shared.output("The model file to write, such as fleet.model.")
@click.option("--reference", metavar="MODEL.yaml", help="Keep this reference model too, with a baseline for it.")
@click.option("--handoff", type=shared.choice("tan", "reference"), help="Whose diagnosis steers remaining life.")
@shared.roles
@shared.network
@shared.life
@shared.no_rul
@shared.cluster
def command(**options: Any) -> None:
    """Learn one file with all that `diagnose` needs.

    It includes remaining life when DATA has a rul column or is a C-MAPSS training file, and with
    --run-to-failure or --failed.
    """
    from refmodel.cli import inputs
    from refmodel.pipeline.learning import learn

    inputs.protect(options["output"], options)
    if inputs.is_reference(options["output"]):
        raise InputError(f"{options['output']} would be taken for a reference model. Name it, say, fleet.model.")
    settings, reference = inputs.settings(options), inputs.reference(options)
    unlabelled = reference is not None and str(options["label"]).lower() == "none"
    model = learn(inputs.parts(options, reference, learning=not unlabelled), settings, reference)
    model.save(options["output"])
    classes = f" of {listing(model.networks['tan'].classes)}" if model.networks else ""
    life = f", and remaining life up to {model.forecaster.describer.horizon:g} cycles" if model.forecaster else ""
    say(f"Wrote {options['output']}: diagnosis{classes}{life}.")
