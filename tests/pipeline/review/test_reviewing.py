import numpy as np
import pandas as pd
import pytest
from planted import SIGNATURES, by_reference, lasting_reports, named, pump_history, pump_spec, random_spec

from refmodel import ReferenceModel, read_fleet
from refmodel.models import moves
from refmodel.pipeline.review.reviewing import review


def reviewed(spec, table, **roles):
    model = ReferenceModel.from_dict(spec)
    found = review(model, read_fleet(table, monitors=model.state_columns, **roles), folds=2).proposals
    return found, {proposal.id: proposal for proposal in found.proposals}


def cosine(signature, true):
    vector = np.array([moves.amount(signature.get(sensor, 0.0)) for sensor in true.index])
    return vector @ true / np.linalg.norm(vector) / np.linalg.norm(true)


def test_scores_and_effects_are_those_of_diagnose():
    true = random_spec(4, 6, 1, seed=5, prior=0.01)
    table = lasting_reports(true, 90, 60, seed=0)
    ((mode, _),) = true["monitors"]["m0"].pop("detects").items()
    found, proposals = reviewed(true, table)

    def share_named():
        return 100 * (named(by_reference(table, true)) == table["fault"])[table["fault"] != "nominal"].mean()

    before, link = share_named(), proposals[f"add link: m0 / {mode}"]
    true["monitors"]["m0"]["detects"] = link.change.detects
    assert found.before.named == pytest.approx(before, abs=0.01)
    assert link.effect.named == pytest.approx(share_named() - before, abs=0.01)
    assert link.effect.named > 0


@pytest.mark.parametrize("label", ["fault", "none"])
def test_a_wrong_signature_and_a_missing_mode_are_proposed(label):
    spec = pump_spec()
    del spec["failure_modes"]["rub"]
    spec["failure_modes"]["leak"]["signature"] = {"a": 6, "b": 2.5, "e": -4.5}
    found, proposals = reviewed(spec, pump_history(per_fault=8), conditions="load", label=label)
    (new,) = (proposal.change for proposal in proposals.values() if proposal.kind == "new mode")
    true = pd.DataFrame(SIGNATURES, list("abcdef"))
    assert new.mode == ("rub" if label == "fault" else "c_up_b_down")
    assert cosine(new.signature, true["rub"]) > 0.99
    assert cosine(proposals["signature: leak"].change.signature, true["leak"]) > 0.99
    assert "signature: seal" not in proposals
    assert found.after.named > found.before.named + 20


def test_a_rate_far_from_the_fleets_is_proposed():
    spec = random_spec(2, 4, 1, seed=3)
    table = lasting_reports(spec, 200, 40, seed=0, most=1)
    spec["failure_modes"] = {"f0": {"prior": 0.01, "rate": 0.0002}, "f1": {"prior": 0.01, "rate": 0.007}}
    _, proposals = reviewed(spec, table)
    assert list(proposals) == ["rate: f0"]
    assert 0.003 < proposals["rate: f0"].change.rate < 0.008


def test_a_mode_deleted_from_the_makers_table_comes_back(shared):
    table = pd.read_csv(shared / "airline/signatures.csv", index_col=0)
    model = ReferenceModel.from_signatures(table.drop("hpt").reset_index())
    fleet = read_fleet(shared / "airline/new.csv.gz", events=shared / "airline/new_events.csv", label="none")
    (new,) = (proposal for proposal in review(model, fleet, 2).proposals.proposals if proposal.kind == "new mode")
    assert cosine(new.change.signature, table.loc["hpt"]) > 0.95
