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

    With --label none it learns from a fleet that is mostly healthy. The file includes remaining life when DATA has
    a rul column or is a C-MAPSS training file, and with --run-to-failure or --failed.
    """
    from refmodel.cli import inputs
    from refmodel.pipeline.learning import learn

    inputs.protect(options["output"], options)
    if inputs.is_reference(options["output"]):
        raise InputError(f"{options['output']} would be taken for a reference model. Name it, say, fleet.model.")
    settings, reference = inputs.settings(options), inputs.reference(options)
    model = learn(inputs.parts(options, reference), settings, reference)
    model.save(options["output"])
    classes = f" of {listing(model.classes)}" if len(model.classes) > 1 else " of whatever is abnormal"
    life = f", and remaining life up to {model.life.horizon:g} cycles" if model.life else ""
    say(f"Wrote {options['output']}: diagnosis{classes}{life}.")
