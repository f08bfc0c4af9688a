import json
from pathlib import Path
from typing import Any

import click

from refmodel import files
from refmodel.cli import options as shared
from refmodel.cli.output import number, say, show, show_columns, show_frame, show_json
from refmodel.errors import InputError

_test = click.option("--test", metavar="FILE", help="Score on this table, rather than by cross-validation.")
_truth = click.option("--truth", metavar="FILE", help="A number per test engine: its life left after the last flight.")
_folds = click.option("--folds", type=click.IntRange(2, 100), default=5, show_default=True)


@click.group("rul")
def command() -> None:
    """Score, tune and study remaining life."""


@command.command()
@shared.data
@click.option("--model", metavar="PATH", help="Score this learned model, with DATA as the test set.")
@_test
@_truth
@_folds
@shared.form
@shared.roles
@shared.network
@shared.life
def evaluate(**options: Any) -> None:
    """RMSE and S-score against raw and capped labels, intervals, and prognostic metrics."""
    import pandas as pd

    from refmodel.cli import inputs
    from refmodel.data.loading.true_life import with_truth
    from refmodel.pipeline import learning
    from refmodel.pipeline.evaluation import life_scores
    from refmodel.pipeline.fleet_model import FleetModel

    model = inputs.model(options)
    if model is not None and (options["test"] or not isinstance(model, FleetModel)):
        raise InputError("--model takes a learned model, and DATA is then the test set, in place of --test.")
    fleet, settings = inputs.fleet(options, model), inputs.settings(options)
    if options["test"]:
        test = inputs.test_fleet(options, fleet)
        table = life_scores.forecasts(learning.learn(fleet, settings), test)
    elif model:
        table = life_scores.forecasts(model, with_truth(fleet, options["truth"]))
    else:
        table = life_scores.held_out_forecasts(fleet, settings, options["folds"])
    # At the last flight of an engine that ran to failure there is nothing left to forecast.
    cut_short = bool(model or options["test"]) and table.groupby("unit")["true"].min().median() > 0
    scores = life_scores.score(table, last_only=cut_short)
    if options["form"] == "json":
        show_json(scores)
    elif options["form"] == "csv":
        show_frame(pd.DataFrame([scores]), "csv")
    else:
        _show_scores(scores)


def _show_scores(scores: dict[str, Any]) -> None:
    show(
        f"Scored at {scores['scored']}: {scores['forecasts']:,} forecasts.",
        "",
    )
    columns = {"Labels": ["raw", f"capped at {scores['horizon']:g}"]}
    columns["RMSE"] = [number(scores[f"rmse_{labels}"], 2) for labels in ("raw", "capped")]
    show_columns(columns | {"S-score": [number(scores[f"s_score_{labels}"], 0) for labels in ("raw", "capped")]})
    show(
        f"90% intervals hold {number(scores['coverage'])}% of capped labels ({number(scores['coverage_last_30'])}% "
        f"in the last {scores['near_failure']:g} cycles). Mean width: {number(scores['width'])}.",
        f"Alpha-lambda accuracy (20%, halfway from the horizon): {number(scores['alpha_lambda'])}% of engines.",
        f"Prognostic horizon (error within a tenth of the horizon): {number(scores['prognostic_horizon'], 0)} cycles.",
    )


@command.command()
@shared.data
@shared.output(
    "The best parameters, as .json, for --parameters. A .journal beside it resumes the search.",
    required=False,
)
@click.option("--trials", type=click.IntRange(1, 100_000), default=300, show_default=True)
@shared.form
@shared.roles
@shared.network
@shared.life
@shared.cluster
def tune(**options: Any) -> None:
    """Search for XGBoost's parameters with Optuna, on folds of whole engines."""
    import pandas as pd

    from refmodel.cli import inputs
    from refmodel.pipeline.learning import training_sets
    from refmodel.prognostics import tuning
    from refmodel.prognostics.ensemble import EnsembleOptions

    output = options["output"] or "parameters.json"
    inputs.protect(output, options, (".json",))
    parts, settings = inputs.parts(options), inputs.settings(options)
    _, ((describer, examples, *_),) = training_sets(parts.sample, settings)
    ensemble = EnsembleOptions(describer.horizon, settings.loss, device=settings.device)
    journal = Path(output).with_suffix(".journal")
    search = tuning.tune(
        examples, ensemble, options["trials"], settings.seed, journal, parts.spread, options["workers"] or 2
    )
    files.write_text(output, json.dumps(search.best_params, indent=2) + "\n")
    measure = "rmse_capped" if settings.loss == "squared" else "mean_s_score_capped"
    best = {"trials": sum(trial.state.is_finished() for trial in search.trials), measure: search.best_value}
    show_frame(pd.DataFrame([best | search.best_params]), options["form"], digits=3)
    say(f"Wrote {output}.")


@command.command()
@shared.data
@_test
@_truth
@_folds
@shared.form
@shared.roles
@shared.network
@shared.life
def study(**options: Any) -> None:
    """Score every seed with no fault information, PC2, curves per mode, the diagnosis, and the faults swapped."""
    from refmodel.cli import inputs
    from refmodel.pipeline.evaluation import study as life_study

    fleet = inputs.fleet(options)
    test = inputs.test_fleet(options, fleet) if options["test"] else None
    found = life_study.study(fleet, test, inputs.settings(options), options["folds"])
    if options["form"] == "json":
        show_json({"seeds": found.seeds.to_dict("records"), "gains": found.gains.to_dict("records")})
        return
    show_frame(found.seeds, options["form"])
    if options["form"] == "table":
        show_frame(
            found.gains,
            "table",
            "What the diagnosis changes, with a 95% interval over engines (negative is better)",
        )
