import copy

import numpy as np
import pytest
from planted import DRAFT, monitor_flights, random_spec

from refmodel import ReferenceModel, diagnose, read_fleet, simulate
from refmodel.models.reference import ReferenceSpec
from refmodel.models.storage import yaml_file
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.review.reviewing import review
from refmodel.reasoner.review.applying import apply

EACH_ALONE = DiagnoseOptions("nb", each_alone=True)


def accuracy(model, fleet, **options):
    found = diagnose(fleet, model, each_flight=True, **(options or {"method": "nb", "each_alone": True}))["fault"]
    return np.mean(found == np.array(fleet.classes)[fleet.labels])


def improved(model, fleet, folds=2, options=EACH_ALONE):
    found = review(model, fleet, folds, options=options)
    text = yaml_file.dump(model.spec.model_dump(exclude_defaults=True))
    spec = yaml_file.parse(apply(text, "draft", found.proposals, everything=True).text, ReferenceSpec, "new")
    return ReferenceModel(spec, found.indicators), found.proposals.proposals


@pytest.mark.parametrize("seed", [1, 2])
def test_a_planted_model_is_recovered(seed):
    true, rng = random_spec(30, 90, 3, seed), np.random.default_rng(seed)
    draft, removed = copy.deepcopy(true), set()
    for name, monitor in draft["monitors"].items():
        for mode in list(monitor["detects"]):
            if rng.random() < 0.2:
                removed.add(f"add link: {name} / {mode}")
                del monitor["detects"][mode]
            elif rng.random() < 0.2:
                monitor["detects"][mode] = round(rng.uniform(0.21, 0.99), 2)
        monitor["false_alarm"] = round(rng.uniform(0.001, 0.2), 3) if rng.random() < 0.2 else monitor["false_alarm"]
    flights, fresh = (read_fleet(monitor_flights(true, 20_000, s)) for s in (seed, seed + 100))
    true, draft = ReferenceModel.from_dict(true), ReferenceModel.from_dict(draft)
    new, proposals = improved(draft, flights)
    links = {proposal.id for proposal in proposals if proposal.kind == "add link"}
    assert len(links & removed) >= 0.9 * len(removed)
    assert len(links - removed) <= 0.05 * len(links)
    low, high = accuracy(draft, fresh), accuracy(true, fresh)
    assert accuracy(new, fresh) - low >= 0.9 * (high - low) > 0
    assert len(review(true, flights, 2).proposals.proposals) <= 3


def test_review_halves_a_first_drafts_errors_on_cruise(shared):
    fleet = read_fleet(shared / "cruise/flights.csv")
    draft = ReferenceModel(yaml_file.parse(DRAFT, ReferenceSpec, ""))
    new, _ = improved(draft, fleet.take(fleet.engine < 55), options=None)
    held_out = fleet.take(fleet.engine >= 55)
    before, after = (accuracy(model, held_out, method="noisy-or") for model in (draft, new))
    assert 1 - after <= (1 - before) / 2


def test_a_false_link_and_a_copied_monitor_are_found_unless_pinned():
    spec = random_spec(4, 6, 2, seed=3, prior=0.1)
    flights = monitor_flights(spec, 6000, 0)
    fleet = read_fleet(flights.assign(copy=flights["m0"]))
    spec["monitors"]["copy"] = dict(spec["monitors"]["m0"])
    stranger = next(mode for mode in spec["failure_modes"] if mode not in spec["monitors"]["m1"]["detects"])
    spec["monitors"]["m1"]["detects"][stranger] = 0.8
    new, proposals = improved(ReferenceModel.from_dict(spec), fleet, 5)
    assert {p.id: p.stability for p in proposals} == {
        f"remove link: m1 / {stranger}": 1,
        "compound monitor: m0 / copy": 1,
    }
    assert new.spec.monitors["m0_and_copy"].all_of == ["m0", "copy"]
    spec["monitors"]["m0"]["pinned"] = spec["failure_modes"][stranger]["pinned"] = True
    assert review(ReferenceModel.from_dict(spec), fleet, 2).proposals.proposals == []


def test_little_data_moves_a_probability_little():
    true = {"failure_modes": {"f": {"prior": 0.1}}, "monitors": {"m": {"false_alarm": 0.02, "detects": {"f": 0.4}}}}
    draft = copy.deepcopy(true)
    draft["monitors"]["m"]["detects"]["f"] = 0.95
    fleets = (
        read_fleet(monitor_flights(true, rows, 0), unit="none", cycle="none", features="m") for rows in (24, 4000)
    )
    few, many = (
        improved(ReferenceModel.from_dict(draft), fleet)[0].spec.monitors["m"].detects["f"] for fleet in fleets
    )
    assert few > 0.65
    assert many == pytest.approx(0.4, abs=0.04)


def test_a_rejected_monitor_does_not_return_on_a_near_copy_of_its_indicator():
    fleet, spec = read_fleet(simulate(40, seed=5).flights), yaml_file.parse(DRAFT, ReferenceSpec, "")

    def new_monitors(rejected):
        found = review(ReferenceModel(spec.model_copy(update={"rejected": rejected})), fleet, 2, options=EACH_ALONE)
        return [proposal for proposal in found.proposals.proposals if proposal.kind == "new monitor"]

    refused = new_monitors([])[0]
    sensor, *_, side = refused.change.monitor.split("_")
    assert not [p for p in new_monitors([refused.id]) if p.change.monitor.startswith(sensor) and p.id.endswith(side)]
