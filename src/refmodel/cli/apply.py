import difflib
from pathlib import Path

import click

from refmodel import files
from refmodel.cli import options as shared
from refmodel.cli.output import say, show
from refmodel.errors import InputError, located


@click.command("apply")
@click.argument("model", metavar="MODEL.yaml")
@click.argument("proposals", metavar="PROPOSALS.yaml")
@click.option("--all", "everything", is_flag=True, help="Take every proposal that is not rejected.")
@shared.output("The new model, as .yaml.")
def command(model: str, proposals: str, everything: bool, output: str) -> None:
    """Write a reference model with the accepted proposals, and print the difference."""
    from refmodel.models.proposals import Proposals
    from refmodel.models.storage import yaml_file
    from refmodel.reasoner.reference.baseline_file import baseline_name, load_baseline, save_baseline
    from refmodel.reasoner.reference.reference_model import YAML_ENDINGS, ReferenceModel
    from refmodel.reasoner.review.applying import apply

    files.protect(output, model, proposals)
    files.suffix(output, YAML_ENDINGS)
    text = yaml_file.read_text(model)
    decided = yaml_file.parse(yaml_file.read_text(proposals), Proposals, proposals)
    if decided.proposals and not everything and all(p.decision == "open" for p in decided.proposals):
        raise InputError("no proposal is decided. Set some to accept or reject, or give --all.", proposals)
    indicators = ReferenceModel.load(model).baseline
    if decided.baseline:
        beside = Path(proposals).parent / Path(decided.baseline).name
        if not beside.exists():
            raise InputError(f"{proposals} needs {beside.name} beside it. Move it into the review's folder.")
        indicators = load_baseline(beside)
    with located(proposals):
        applied = apply(text, model, decided, everything, baseline_name(indicators) if indicators else "")
    if indicators and applied.has_baseline:
        save_baseline(indicators, output)
    files.write_text(output, applied.text)
    show(*difflib.unified_diff(text.splitlines(), applied.text.splitlines(), model, output, lineterm="", n=1))
    say(f"Wrote {output}, with {len(applied.accepted)} of {len(decided.proposals)} proposals.")
