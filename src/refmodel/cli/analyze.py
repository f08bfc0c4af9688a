import click

from refmodel.cli import options as shared
from refmodel.cli.output import show, show_frame, show_json


@click.command("analyze")
@click.argument("model", metavar="MODEL.yaml")
@shared.form
@shared.seed
def command(model: str, form: str, seed: int) -> None:
    """Check a reference model, and report what it can detect and isolate."""
    from refmodel.reasoner.reference.reference_model import ReferenceModel

    reference = ReferenceModel.load(model)
    found = reference.analyze(seed)
    rates = found.rates.reset_index()
    if form == "json":
        show_json(vars(found) | {"rates": rates.to_dict("records")})
        return
    if form == "table":
        links = reference.links
        show(
            f"{len(links.modes):,} failure modes, {len(links.monitors):,} monitors, {len(links.mode):,} links.",
            f"Modes that nothing detects: {', '.join(found.undetected) or 'none'}",
            f"Modes with the same monitors: {'; '.join(map(' = '.join, found.indistinguishable)) or 'none'}",
            f"Redundant monitors, with the same modes: {'; '.join(map(' = '.join, found.redundant)) or 'none'}",
            f"Monitors that detect nothing: {', '.join(found.idle) or 'none'}",
            "",
            f"On flights simulated under the model: {found.detection:.1%} of faults detected, {found.isolation:.1%} "
            f"isolated, {found.false_alarm:.2%} of healthy flights called faulty.",
        )
    show_frame(rates, form, digits=3)
