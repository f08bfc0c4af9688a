from typing import TYPE_CHECKING, Any

import click

from refmodel.cli import options as shared
from refmodel.cli.output import number, say, show, show_columns, show_frame, show_json
from refmodel.errors import InputError

if TYPE_CHECKING:
    from refmodel.pipeline.evaluation.accuracy import Evaluation

_METHODS = {"signatures": "Signatures", "nb": "Naive Bayes", "tan": "TAN", "reference": "Reference"}
_FEATURES = {"indicators": "Condition indicators alone", "all": "All features"}


@click.command("evaluate")
@shared.data
@shared.fault
@shared.folds
@click.option("--paper", is_flag=True, help="The paper's method: raw columns, MDL bins, folds by row.")
@click.option("--model", "--reference", "reference", metavar="MODEL.yaml", help="Score this reference model too.")
@click.option("--plot", metavar="FILE.html", help="Plot detection and delay against the budget of false alerts.")
@shared.form
@shared.roles
@shared.network
@shared.cluster
def command(**options: Any) -> None:
    """Cross-validated accuracy of naive Bayes and TAN, with whole engines per fold."""
    from refmodel.cli import inputs
    from refmodel.pipeline.evaluation.accuracy import evaluate

    inputs.protect(options["plot"], options, (".html",))
    reference = inputs.reference(options)
    if options["paper"] and (reference or options["plot"]):
        raise InputError("--paper has neither baselines nor alerts, so it does not go with --model or --plot.")
    parts = inputs.parts(options, reference)
    asked = {name: options[name] for name in ("fault", "folds", "paper")}
    evaluation = evaluate(parts, inputs.settings(options), reference=reference, **asked)
    if options["form"] == "json":
        show_json({"simulated": parts.simulated, **vars(evaluation)})
    elif options["form"] == "csv":
        show_frame(evaluation.table, "csv")
    else:
        how = "stratified by row" if options["paper"] or not parts.roles.unit else "of whole engines"
        _show(evaluation, how, "engines" if parts.roles.unit else "rows")
    if options["plot"]:
        from refmodel.pages.alerts_page import write_alert_page

        write_alert_page(evaluation.alerts, parts.source, parts.simulated, options["plot"])
        say(f"Wrote {options['plot']}.")


def _summary(result: dict[str, Any], over: str) -> list[str]:
    words = {
        "accuracy": "of all answers are right",
        "named": "of faulty flights have exactly their faults named",
        "doubles": "of those with several faults do",
        "fp": "of healthy flights are called faulty",
    }
    lines = [f"{_METHODS[result['method']]} on held-out data, with 95% intervals over {over}:"]
    lines += [
        f"  {result[name]:5.1f}% ({result[f'{name}_low']:.1f} to {result[f'{name}_high']:.1f}) {text}"
        for name, text in words.items()
        if result[name] is not None
    ]
    if result["right_when_sure"] is not None:
        lines.append(f"  {result['right_when_sure']:5.1f}% of answers stated at 99% or more are right")
    return lines


def _show(evaluation: "Evaluation", how: str, over: str) -> None:
    import pandas as pd

    main = [result for result in evaluation.results if result["method"] == evaluation.method][-1]
    show(*_summary(main, over), "")
    show(f"{evaluation.folds} folds {how}. Percent, with the standard deviation over folds in brackets.", "")
    for features, title in _FEATURES.items():
        rows = [result for result in evaluation.results if result["features"] == features]
        columns = {"Fault": [r["fault"] for r in rows], "Method": [_METHODS[r["method"]] for r in rows]}
        for heading, name in (("Accuracy", "accuracy"), ("FP", "fp"), ("FN", "fn")):
            columns[heading] = [
                f"{number(r[name])} ({number(r[f'{name}_sd'])})" if r[name] is not None else "-" for r in rows
            ]
        for heading, name in (("Named", "named"), ("Doubles", "doubles")):
            if any(r[name] is not None for r in rows):
                columns[heading] = [number(r[name]) for r in rows]
        columns["Unknown"] = [number(r["unknown"]) for r in rows]
        columns["Calibration error"] = [number(r["calibration_error"]) for r in rows]
        if any(r["onsets"] for r in rows):
            columns["Detected"] = [f"{r['detected']} of {r['onsets']}" for r in rows]
            columns["Median delay"] = [number(r["delay"], 0) for r in rows]
        if rows:
            show_columns(columns, title)
    confusion = pd.DataFrame(main["confusion"]).T.reset_index(names="true \\ answer")
    show_frame(confusion, "table", f"Confusion matrix: {_METHODS[evaluation.method]}, all features")
    show_frame(
        pd.DataFrame(main["calibration"]), "table", "Its calibration: stated probability against right answers (%)", 1
    )
    if evaluation.alerts:
        title = (
            "Alerts of the default method: per 1,000 healthy flights; % of faults and of faulty flights; median delay"
        )
        show_frame(pd.DataFrame(evaluation.alerts), "table", title, 1)
