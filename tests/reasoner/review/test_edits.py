import pytest
from planted import DRAFT

from refmodel import InputError
from refmodel.models.proposals import Change, ModeChange, Proposal, Proposals
from refmodel.models.reference import ReferenceSpec
from refmodel.models.storage import yaml_file
from refmodel.reasoner.review.applying import apply

THRESHOLD = Change(
    monitor="hpc_margin_high", when={"indicator": "SmHPC", "above": 26}, false_alarm=0.01, detects={"hpt": 0.7}
)


def applied(*changes, decision="accept"):
    listed = [
        Proposal(id=f"p{n}", kind="threshold", says="Do it.", change=c, decision=decision)
        for n, c in enumerate(changes)
    ]
    model = yaml_file.parse(DRAFT, ReferenceSpec, "").fingerprint()
    return apply(DRAFT, "draft", Proposals(model=model, data="flights", proposals=listed), baseline="x.baseline").text


def test_the_log_states_everything_that_was_written():
    (logged,) = yaml_file.parse(applied(THRESHOLD), ReferenceSpec, "").changes
    for part in ("false alarm 0.05 to 0.01", "SmHPC above 25 to SmHPC above 26", "detection of hpt 0.7 (new)"):
        assert part in logged


@pytest.mark.parametrize(
    "changes",
    [
        (Change(monitor="hpc_margin_high", detects={"fan": 0.4}), THRESHOLD),
        (Change(monitor="fan_margin_high", unlink=["fan"]), Change(monitor="fan_margin_high", detects={"fan": 0.5})),
        (ModeChange(mode="fan", rate=0.1), ModeChange(mode="fan", rate=0.2)),
    ],
)
def test_proposals_that_overwrite_each_other_are_refused(changes):
    with pytest.raises(InputError, match="'p0' and 'p1' conflict"):
        applied(*changes)


def test_a_baseline_is_added_only_for_a_change_that_needs_it():
    signature = ModeChange(mode="fan", signature={"Wf": "-2%"})
    assert "baseline" not in applied(signature, decision="reject") + applied(THRESHOLD)
    new = yaml_file.parse(applied(signature), ReferenceSpec, "")
    assert (new.baseline, new.format, new.signatures) == ("x.baseline", 2, {"fan": {"Wf": "-2%"}})
