from pathlib import Path
from typing import Any

import click

from refmodel import files
from refmodel.cli import options as shared
from refmodel.cli.output import say, show, show_frame


@click.command("review")
@click.argument("reference", metavar="MODEL.yaml")
@shared.data
@shared.output("The folder for proposals.yaml and review.html.")
@shared.folds
@shared.seed
@shared.form
@shared.roles
def command(**options: Any) -> None:
    """Propose changes to a reference model from labelled flights."""
    import pandas as pd

    from refmodel.cli import inputs
    from refmodel.data.parts import Parts
    from refmodel.pages.review_page import write_review_page
    from refmodel.pipeline.labelling.onsets import from_findings
    from refmodel.reasoner.reference.baseline_file import save_baseline
    from refmodel.reasoner.reference.reference_model import ReferenceModel
    from refmodel.reasoner.review.proposing import earlier_decisions, review

    listed, page = (Path(options["output"]) / name for name in ("proposals.yaml", "review.html"))
    for output in (listed, page):
        inputs.protect(output, options)
    model = ReferenceModel.load(options["reference"])
    fleet = inputs.fleet(options, model, learning=False)
    found = review(
        model,
        from_findings(Parts.of(fleet).sample),
        options["folds"],
        options["seed"],
        earlier_decisions(listed, model.spec),
    )
    proposals = found.proposals
    if found.indicators:
        proposals = proposals.model_copy(update={"baseline": save_baseline(found.indicators, listed)})
    files.write_text(listed, proposals.text())
    write_review_page(found, proposals, page)
    rows = [(p.id, p.decision, p.stability, p.effect and p.effect.accuracy, p.says) for p in proposals.proposals]
    show_frame(
        pd.DataFrame(rows, columns=["proposal", "decision", "stability", "accuracy_change", "says"]),
        options["form"],
    )
    if options["form"] == "table" and proposals.before and proposals.after:
        before, after = proposals.before.accuracy, proposals.after.accuracy
        show(f"Accuracy on held-out engines: {before:.1f}% now, {after:.1f}% with every proposal.")
    say(f"Wrote {listed} and {page}.")
