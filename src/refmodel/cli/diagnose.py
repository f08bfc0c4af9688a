from typing import TYPE_CHECKING, Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import number, say, show, show_columns, show_frame
from refmodel.errors import EmptyTable, InputError

if TYPE_CHECKING:
    import pandas as pd


@click.command("diagnose")
@shared.data
@shared.model
@shared.fault
@shared.method
@click.option("--each-flight", is_flag=True, help="A row per flight, rather than per engine.")
@click.option("--all", "everyone", is_flag=True, help="List the healthy engines too. CSV and JSON always do.")
@click.option("--within", metavar="N|Nd", help="Also give the probability of failing within N cycles, or N days.")
@click.option("--strict", is_flag=True, help="The W-algorithm eliminates as the paper does.")
@shared.each_alone
@click.option("--alert-budget", type=float, metavar="N", help="False alerts per 1,000 healthy flights.  [default: 1]")
@click.option("--since", metavar="EARLIER.csv", help="List only what has changed since this output.")
@click.option("--exit-code", is_flag=True, help="Exit with status 1 if a listed engine has an alert.")
@click.option("--state", metavar="FILE", help="Keep each engine's running values here, and take only new flights.")
@shared.output("Also write the whole table: .csv, .tsv, .xlsx, .parquet or .json.", required=False)
@shared.form
@shared.roles
@shared.network
@shared.life
@shared.no_rul
@shared.cluster
def command(**options: Any) -> None:
    """Each engine's fault, the evidence, and its remaining life.

    With no model, or a reference model that needs a baseline, each engine is judged by a model that never saw it.
    """
    from dataclasses import fields, replace

    from refmodel.cli import inputs
    from refmodel.data.io.writing import ENDINGS, write_table
    from refmodel.data.parts import Parts
    from refmodel.models.roles import Roles
    from refmodel.pipeline import changes, diagnosing, model_choice, results
    from refmodel.pipeline.diagnose_options import DiagnoseOptions
    from refmodel.pipeline.fleet_state import FleetState

    inputs.protect(options["output"], options | {"test": options["state"]}, ENDINGS)
    inputs.protect(options["state"], options)
    if options["since"] and options["each_flight"]:
        raise InputError("--since compares engines, so it does not go with --each-flight.")
    model = inputs.model(options)
    state = options["state"] and FleetState.load(options["state"])
    asked = DiagnoseOptions(**{own.name: options[own.name] for own in fields(DiagnoseOptions) if own.name in options})
    try:
        parts = inputs.parts(options, model, learning=False)
        models = model_choice.models_for(parts, model, replace(inputs.settings(options), priors=None))
    except EmptyTable:
        if not (state and len(state.latest) and model):
            raise
        say("There are no new flights.")
        parts, models = Parts("", Roles(), False, []), model_choice.as_it_is(model)
    if state and models.fold_of_unit:
        raise InputError("--state needs a model that stays the same: run `learn`, and give --model.")
    first = models.models[0]
    table = state.update_parts(parts, first, asked) if state else diagnosing.diagnose_parts(parts, models, asked)
    nominal = first.diagnoser(asked).healthy_label
    listed = changes.changes_since(table, options["since"], nominal) if options["since"] else table
    if options["output"]:
        write_table(table, options["output"])
    if state:
        state.save(options["state"])
    if options["form"] != "table":
        show_frame(listed, options["form"])
    elif not len(listed):
        say("Nothing is new.")
    elif options["everyone"] or options["each_flight"] or options["since"]:
        _show(listed, nominal, options["within"])
    else:
        wanted = results.needs_attention(listed, nominal)
        if wanted.any():
            _show(listed[wanted], nominal, options["within"])
        if healthy := int((~wanted).sum()):
            show(f"Healthy: {healthy:,} of {len(listed):,} engine{'s' * (len(listed) > 1)}. --all lists them too.")
    if options["exit_code"] and "alert" in listed and listed["alert"].any():
        click.get_current_context().exit(1)


def _show(table: "pd.DataFrame", nominal: str | None, within: str | None) -> None:
    from refmodel.pipeline.life_wording import life_in_words
    from refmodel.pipeline.results import OTHER

    def share(value: float) -> str:
        return "-" if value != value else ">99%" if value > 0.99 else "<1%" if value < 0.01 else f"{value:.0%}"

    columns = {"Engine": [*table["unit"]], "Flight": [*map(str, table["cycle"])]}
    several = table["faults"].str.contains("+", regex=False) & (table["fault"] != OTHER)
    columns["Fault"] = [*table["faults"].where(several, table["fault"])]
    if "was" in table:
        columns["Was"] = [*table["was"]]
    columns["Probability"] = [*map(share, table["probability"])]
    if "size" in table and (table["size"] > 0).any():
        columns["Size"] = [number(size, 2) if size > 0 else "" for size in table["size"]]
    columns["Since"] = [
        "" if fault == nominal else str(since) for fault, since in zip(table["fault"], table["since"], strict=True)
    ]
    if "rul" in table:
        columns["Remaining life (90%)"] = life_in_words(table)
    if "fails_within" in table:
        columns[f"Fails within {within}"] = [*map(share, table["fails_within"])]
    for title, name in (("Alert", "alert"), ("Approximate", "approximate")):
        if name in table and table[name].any():
            columns[title] = ["yes" if true else "" for true in table[name]]
    if "suspect_sensor" in table and (table["suspect_sensor"] != "").any():
        columns["Suspect sensor"] = [*table["suspect_sensor"]]
    show_columns(columns | {"Evidence": [*table["evidence"]]})
