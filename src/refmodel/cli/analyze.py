from typing import TYPE_CHECKING, Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import show, show_frame, show_json
from refmodel.errors import InputError

if TYPE_CHECKING:
    from refmodel.reasoner.reference.analysis import Analysis
    from refmodel.reasoner.reference.reference_model import ReferenceModel


@click.command("analyze")
@click.argument("model", metavar="MODEL.yaml")
@shared.data
@shared.form
@shared.seed
@shared.roles
def command(**options: Any) -> None:
    """Check a reference model, and report what it can detect and isolate.

    The smallest size that signatures can detect depends on the sensors' noise. That comes from DATA, from the model's
    own baseline, or from a model learned with --reference.
    """
    reference = _reference(options)
    found = reference.analyze(options["seed"])
    rates, signatures = found.rates.reset_index(), found.signatures.table.reset_index()
    if options["form"] == "json":
        sensors = {"confused": found.signatures.confused, "like_a_sensor": found.signatures.like_a_sensor}
        show_json(
            vars(found) | {"rates": rates.to_dict("records"), "signatures": signatures.to_dict("records")} | sensors
        )
    elif options["form"] == "csv":
        show_frame(rates.merge(signatures, how="left") if len(signatures) else rates, "csv")
    else:
        _show(reference, found)


def _reference(options: dict[str, Any]) -> "ReferenceModel":
    from refmodel.cli import inputs
    from refmodel.data.parts import Parts
    from refmodel.pipeline.fleet_model import FleetModel
    from refmodel.pipeline.learning import fit_reference

    model = inputs.model(options)
    reference = model.reference if isinstance(model, FleetModel) else model
    if reference is None:
        raise InputError("it holds no reference model. Write one with `reference export`.", options["model"])
    if options["data"]:
        fleet = Parts.of(inputs.fleet(options, reference, learning=False)).sample
        return fit_reference(reference, fleet).reference or reference
    return reference


def _show(reference: "ReferenceModel", found: "Analysis") -> None:
    def groups(names: list[list[str]]) -> str:
        return "; ".join(map(" = ".join, names)) or "none"

    links, signatures = reference.links, found.signatures
    counted = f", {len(signatures.table):,} signatures" if len(signatures.table) else ""
    show(
        f"{len(links.modes):,} failure modes, {len(links.monitors):,} monitors, {len(links.mode):,} links{counted}.",
        f"Modes that nothing detects: {', '.join(found.undetected) or 'none'}",
    )
    if links.monitors:
        show(
            f"Modes with the same monitors: {groups(found.indistinguishable)}",
            f"Redundant monitors, with the same modes: {groups(found.redundant)}",
            f"Monitors that detect nothing: {', '.join(found.idle) or 'none'}",
            "",
            f"By the monitors on a single simulated flight: {found.detection:.1%} of faults detected, "
            f"{found.isolation:.1%} isolated, {found.false_alarm:.2%} of healthy flights called faulty.",
        )
        show_frame(found.rates.reset_index(), "table", digits=3)
    if len(signatures.table):
        noise = "Sensors are weighed by their noise. The smallest size is that of a step found within a few flights."
        show(
            f"Modes that the sensors cannot tell apart: {groups(signatures.confused)}",
            f"Modes that look like one shifted sensor: {', '.join(signatures.like_a_sensor) or 'none'}",
            noise
            if reference.baseline
            else "All sensors count alike. For their noise and the smallest sizes, add DATA.",
        )
        show_frame(signatures.table.reset_index(), "table", digits=2)
