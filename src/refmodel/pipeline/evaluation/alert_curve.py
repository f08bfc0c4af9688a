"""Detection and delay against the budget of false alerts."""

from typing import Any

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.models.alerts import Alerts
from refmodel.pipeline.evaluation.tallies import detection_delays, faults_of
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.labelling.mislabelled import believable_labels
from refmodel.pipeline.out_of_fold import OutOfFold

BUDGETS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)


def alert_curve(fleet: Fleet, models: OutOfFold[FleetModel]) -> list[dict[str, Any]]:
    """A row per budget. Each fold's threshold comes from the healthy flights of the other folds."""

    def scores(model: FleetModel, held: Fleet) -> dict[str, np.ndarray]:
        evidence = model.read(held)
        found = model.learned(model.learned_methods[0]).diagnose(evidence)
        return {"abnormal": found.abnormal, "alarm": found.alarm, "labels": believable_labels(held, evidence)}

    abnormal, alarm, believed = models.predict(fleet, scores).values()
    fold, healthy = models.folds(fleet), fleet.labels == 0
    limits = {
        number: Alerts.fit(alarm[(believed == 0) & (fold != number)], models.models[number].tracks_health)
        for number in np.unique(fold)
    }
    present = faults_of(fleet.classes, has_nominal=True)[fleet.labels] & (fleet.labels > 0)[:, None]
    curve = []
    for budget in (budget for budget in BUDGETS if budget * min(a.flights for a in limits.values()) >= 1000):
        raised = np.zeros(len(fleet), bool)
        for number, alerts in limits.items():
            raised |= abnormal & (alarm > alerts.threshold(budget)) & (fold == number)
        delays = detection_delays(present, raised[:, None], fleet.lives())
        found_after = delays[~np.isnan(delays)]
        curve.append(
            {
                "budget": budget,
                "false_alerts": float(1000 * raised[healthy].mean()),
                "detected": 100 * len(found_after) / max(len(delays), 1),
                "flights_alerted": float(100 * raised[fleet.labels > 0].mean()),
                "delay": float(np.median(found_after)) if len(found_after) else None,
            }
        )
    return curve
