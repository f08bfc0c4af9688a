"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from refmodel.names import key

Decorator = Callable[[Any], Any]
METHODS = ("tan", "nb", "signatures", "w", "noisy-or")


def _together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def choice(*values: str) -> click.Choice:
    return click.Choice(values, case_sensitive=False)


def _rates(context: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, float] | None:
    try:
        pairs = [pair.rsplit("=", 1) for pair in text.split(",")] if text else []
        if len({key(name) for name, _ in pairs}) < len(pairs):
            raise click.BadParameter("a name is given twice")
        return {name: float(rate) for name, rate in pairs} or None
    except ValueError:
        raise click.BadParameter("write it as fan=0.01,hpc=0.02") from None


def _cuts(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[float]]:
    try:
        return {name: [*map(float, cuts.split(","))] for name, cuts in (text.rsplit("=", 1) for text in texts)}
    except ValueError:
        raise click.BadParameter("write it as SmLPC=-4,-2") from None


def output(what: str, required: bool = True) -> Decorator:
    return click.option("-o", "--output", metavar="PATH", required=required, help=what)


data = click.argument(
    "data", nargs=-1, callback=lambda _, __, paths: paths if len(paths) > 1 else next(iter(paths), None)
)
seed = click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="Seeds folds, sampling and the ensemble.")
form = click.option("--format", "form", type=choice("table", "csv", "json"), default="table")
fault = click.option("--fault", default="all", metavar="all|NAME", help="Every fault, or just one.")
model = click.option("--model", metavar="PATH", help="A learned model, or a reference model (.yaml, .csv, .xlsx).")
method = click.option(
    "--method",
    type=choice(*METHODS),
    help="[default: tan, or signatures with few labels; noisy-or for a reference model]",
)
each_alone = click.option("--each-alone", is_flag=True, help="A reference model judges each flight by its own reports.")
folds = click.option("--folds", type=click.IntRange(2, 1000), default=10, show_default=True)
encoding = click.option("--encoding", help="Of text that is neither UTF-8 nor UTF-16.  [default: cp1252]")

roles = _together(
    click.option("--unit", metavar="COLUMN", help="The engine; none makes rows independent.  [default: unit]"),
    click.option("--cycle", metavar="COLUMN", help="The order of flights: numbers or dates.  [default: cycle]"),
    click.option("--label", metavar="COLUMN", help="The true fault, or none.  [default: fault]"),
    click.option("--nominal", metavar="LABEL", help="The healthy label, or none.  [default: nominal]"),
    click.option("--conditions", metavar="A,B", help="Operating conditions, or none.  [default: alt,Mach,TRA,T2,P2]"),
    click.option("--indicators", metavar="A,B", help="The condition indicators among the features."),
    click.option("--features", metavar="A,B", help="The evidence.  [default: all other columns but rul]"),
    click.option("--categorical", metavar="A,B", help="Features whose numbers are categories."),
    click.option("--failed", metavar="COLUMN", help="True for engines whose history ends in failure."),
    click.option("--run-to-failure", is_flag=True, help="Every engine's history ends in failure."),
    click.option("--phase", metavar="COLUMN=VALUE", help="Average this phase of each recording; auto finds cruise."),
    click.option("--snapshot", metavar="COLUMN", help="Tells a flight's rows apart, such as takeoff and cruise."),
    click.option("--findings", metavar="FILE", help="Shop findings in place of labels: unit, cycle, fault."),
    click.option("--events", metavar="FILE", help="The maintenance log: unit, cycle, kind, and for a repair fault."),
    encoding,
    click.option("--dates", type=choice("day-first", "month-first", "year-first"), help="If a table does not show it."),
)
network = _together(
    click.option("--bins", metavar="RULE", help="auto, fine, mdl, quantile, a number, or none for Gaussian nodes."),
    click.option("--plain", is_flag=True, help="Choose no setting on held-out engines, and do not calibrate."),
    click.option("--cuts", metavar="NAME=A,B", multiple=True, callback=_cuts, help="Your own cuts. May be repeated."),
    click.option("--score", "edge_score", type=choice("bic", "bayes", "paper"), help="Of edges.  [default: bic]"),
    click.option("--search", type=choice("spanning-tree", "greedy")),
    click.option("--root", metavar="FEATURE", help="[default: the one that tells most about the fault]"),
    click.option("--require", "required", metavar="A B", nargs=2, multiple=True, help="An edge that must be there."),
    click.option("--forbid", "forbidden", metavar="A B", nargs=2, multiple=True, help="An edge that must not."),
    click.option("--priors", metavar="NAME=RATE,...", callback=_rates, help="The faults' real rates."),
    click.option("--mode-names", metavar="A,B", help="For discovered fault modes, the most common first."),
    seed,
)
life = _together(
    click.option("--horizon", type=float, help="Cycles to look ahead.  [default: 60% of the median life]"),
    click.option("--loss", type=choice("squared", "nasa"), help="nasa is the more cautious.  [default: squared]"),
    click.option("--members", type=click.IntRange(5, 500), help="Of the ensemble.  [default: 25]"),
    click.option("--parameters", metavar="FILE", help="XGBoost's, as `rul tune` writes them."),
    click.option("--device", type=choice("cpu", "cuda")),
)
no_rul = click.option("--no-rul", is_flag=True, help="Leave remaining life out.")
cluster = _together(
    click.option("--workers", type=click.IntRange(1, 256), help="Start a local Dask cluster of so many processes."),
    click.option("--memory-limit", default="auto", metavar="SIZE", help="Per local worker, such as 2GB."),
    click.option("--scheduler", metavar="ADDRESS", help="Use a running Dask cluster."),
)
