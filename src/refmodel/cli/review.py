from pathlib import Path
from typing import Any

import click

from refmodel import files
from refmodel.cli import options as shared
from refmodel.cli.output import number, say, show, show_frame


@click.command("review")
@click.argument("reference", metavar="MODEL.yaml")
@shared.data
@shared.output("The folder for proposals.yaml and review.html.")
@click.option("--method", type=shared.choice("noisy-or", "w", "nb"), help="To score with.  [default: noisy-or]")
@shared.each_alone
@shared.folds
@shared.seed
@shared.form
@shared.roles
def command(**options: Any) -> None:
    """Propose changes to a reference model from flights.

    Changes to monitors need labels or findings. Signatures, rates and new modes do not.
    """
    import pandas as pd

    from refmodel.cli import inputs
    from refmodel.data.parts import Parts
    from refmodel.pages.review_page import write_review_page
    from refmodel.pipeline.diagnose_options import DiagnoseOptions
    from refmodel.pipeline.review.reviewing import earlier_decisions, review
    from refmodel.reasoner.reference.baseline_file import save_baseline
    from refmodel.reasoner.reference.reference_model import ReferenceModel

    listed, page = (Path(options["output"]) / name for name in ("proposals.yaml", "review.html"))
    for output in (listed, page):
        inputs.protect(output, options)
    model = ReferenceModel.load(options["reference"], options["encoding"])
    fleet = inputs.fleet(options, model, learning=False)
    asked = DiagnoseOptions(options["method"], each_alone=options["each_alone"])
    decided = earlier_decisions(listed, model.spec)
    found = review(model, Parts.of(fleet).sample, options["folds"], options["seed"], decided, asked)
    proposals = found.proposals
    if found.indicators:
        proposals = proposals.model_copy(update={"baseline": save_baseline(found.indicators, listed)})
    files.write_text(listed, proposals.text())
    write_review_page(found, proposals, page)
    before, after = proposals.before, proposals.after
    if options["form"] == "table" and before and after:
        named = "Faults given some name" if found.unlabelled else "Faults named"
        show(
            "On held-out engines, as `diagnose` runs the model now, and with every proposal:",
            f"{named}: {number(before.named)}% of faulty flights now, {number(after.named)}% then.",
            f"False alerts: {number(before.false_alerts)} per 1,000 healthy flights now, "
            f"{number(after.false_alerts)} then.",
            f"Accuracy on held-out engines: {number(before.accuracy)}% now, "
            f"{number(after.accuracy)}% with every proposal.",
            "",
        )
    changes = ("named", "false_alerts", "accuracy")
    rows = [
        (p.id, p.decision, p.stability, *(getattr(p.effect, name, None) for name in changes), p.says)
        for p in proposals.proposals
    ]
    table = pd.DataFrame(rows, columns=["proposal", "decision", "stability", *(f"{n}_change" for n in changes), "says"])
    if rows or options["form"] != "table":
        show_frame(table, options["form"])
    else:
        show("The flights give no reason to change this model.")
    say(f"Wrote {listed} and {page}.")
