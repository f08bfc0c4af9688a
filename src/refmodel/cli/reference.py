from pathlib import Path

import click

from refmodel import files
from refmodel.cli import options as shared
from refmodel.cli.output import say, show, show_json
from refmodel.errors import InputError, located
from refmodel.names import key, listing

_PROBABILITY = click.FloatRange(0, 1)


@click.group("reference")
def command() -> None:
    """Start, import, export or step through a reference model."""


@command.command()
@shared.output("The .yaml file to write.")
def example(output: str) -> None:
    """Write the illustrative turbofan model, to start from."""
    from refmodel.reasoner.reference.reference_model import YAML_ENDINGS, turbofan_text

    files.suffix(output, YAML_ENDINGS)
    files.write_text(output, turbofan_text())
    say(f"Wrote {output}.")


@command.command("import")
@click.argument("table")
@shared.output("The .yaml file to write.")
@click.option(
    "--signatures",
    type=shared.choice("percent", "absolute", "sign"),
    help="TABLE has sensors across, and gives their change in this way.",
)
@click.option("--prior", type=_PROBABILITY, default=0.001, show_default=True)
@click.option("--detection", type=_PROBABILITY, default=1.0, show_default=True)
@click.option("--false-alarm", type=_PROBABILITY, default=0.0, show_default=True)
@shared.encoding
def import_table(
    table: str,
    output: str,
    signatures: str | None,
    prior: float,
    detection: float,
    false_alarm: float,
    encoding: str | None,
) -> None:
    """Turn a dependency matrix, or a maker's table of signatures, into a reference model.

    TABLE is CSV or xlsx, with failure modes down.
    """
    from refmodel.reasoner.reference.reference_model import YAML_ENDINGS, ReferenceModel

    files.protect(output, table)
    files.suffix(output, YAML_ENDINGS)
    if signatures:
        model = ReferenceModel.from_signatures(table, signatures, prior, encoding)
        across = f"signatures in the sensors {listing({s: 0 for own in model.spec.signatures.values() for s in own})}"
    else:
        model = ReferenceModel.from_matrix(table, prior, detection, false_alarm, encoding)
        across = f"the monitors {listing(model.links.monitors)}. If those are sensors, give --signatures"
    model.save(output)
    say(f"Wrote {output}: the modes {listing(model.links.modes)}, with {across}.")


@command.command()
@click.option("--model", metavar="PATH", required=True, help="A learned model.")
@shared.output("The .yaml file to write. Its baseline goes beside it.")
def export(model: str, output: str) -> None:
    """Write what was learned as a reference model that an expert can read and edit."""
    from refmodel.pipeline.fleet_model import FleetModel
    from refmodel.reasoner.reference.reference_model import YAML_ENDINGS

    files.protect(output, model)
    files.suffix(output, YAML_ENDINGS)
    if Path(model).suffix.lower() in YAML_ENDINGS:
        raise InputError("this is a reference model already. Give a file that `learn` wrote.", model)
    learned = FleetModel.load(model)
    with located(model):
        reference = learned.to_reference()
    reference.save(output)
    say(f"Wrote {output}{', and its baseline beside it' if reference.baseline else ''}.")


@command.command()
def schema() -> None:
    """Print the format's JSON Schema."""
    from refmodel.models.reference import ReferenceSpec

    show_json(ReferenceSpec.model_json_schema())


@command.command()
@click.argument("model", metavar="MODEL.yaml")
@click.argument("reports", metavar="MONITOR=STATE...", nargs=-1, required=True)
@click.option("--strict", is_flag=True, help="Eliminate as the paper does.")
def trace(model: str, reports: tuple[str, ...], strict: bool) -> None:
    """Show the W-algorithm after each report, then the evidence and what to check next.

    The word `next` among the reports starts a new flight, which keeps the belief so far.
    """
    from refmodel.reasoner.reference.reference_model import ReferenceModel

    reference = ReferenceModel.load(model)
    reasoner = reference.on_board(strict)
    evidence: dict[str, str] = {}
    for report in reports:
        if key(report) == "next":
            belief = reasoner.next_flight().nlargest(3)
            show(f"After this flight: {listing(f'{mode} {probability:.1%}' for mode, probability in belief.items())}")
            evidence = {}
            continue
        monitor, equals, state = report.rpartition("=")
        if not equals:
            raise InputError(f"a report reads MONITOR=1, MONITOR=0 or MONITOR=unknown; got {report!r}.")
        groups, evidence[key(monitor)] = reasoner.report(monitor, state), state
        show(report, *([] if groups else ["  no open group"]))
        for group in groups:
            ranking = listing(f"{mode} {probability:.1%}" for mode, probability in group.ranking.items())
            show(f"  {listing(group.monitors)}: {ranking}; of interest: {listing(group.of_interest) or 'none'}")
    carried = dict(zip(reference.links.modes, reasoner.prior.clip(0, 1).tolist(), strict=True))
    result = reference.with_priors(carried).reason(evidence, "w", strict=strict)
    for mode in dict.fromkeys(mode for group in result.groups for mode in group.ranking):
        weights = result.explain(mode)
        words = (
            f"{name} {bearing if bearing == 'unexplained' else f'{weight:+.1f}'}"
            for name, weight, bearing in weights.itertuples()
        )
        show(f"{mode} is {result.status[mode]}: {', '.join(words)}")
    checks = result.next_monitors().query("bits > 0").head(3)
    best = listing(f"{row.Index} ({row.bits:.2f} bits, cost {row.cost:g})" for row in checks.itertuples())
    show(f"Check next: {best or 'nothing'}")
