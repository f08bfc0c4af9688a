import numpy as np
import pandas as pd
import pytest
from planted import fleet_content

from refmodel import Parts, Settings, diagnose, evaluate, learn, read_fleet, simulate
from refmodel.data import parts
from refmodel.data import parts as parts_module
from refmodel.pipeline.cluster import spread_over

SETTINGS = Settings(members=5, parameters={"n_estimators": 20})


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Six files, two of which share engines. Learning samples only some of the engines."""
    monkeypatch.setattr(parts_module, "SAMPLE_FLIGHTS", 3000)
    flights = simulate(80, 80, seed=21).flights.astype({"unit": str})
    file = (flights["unit"].str[-2:].astype(int) % 5).mask(lambda number: (number == 0) & (flights["cycle"] > 40), 5)
    for number, part in flights.groupby(file):
        part.to_parquet(tmp_path / f"{number}.parquet")
    return tmp_path, read_fleet(flights)


def test_a_folder_gives_the_result_of_one_table(folder):
    parts, fleet = Parts.from_folder(folder[0]), folder[1]
    assert (len(parts.loaders), parts.sampled) == (5, True)
    model = learn(parts, SETTINGS)
    assert model.networks["tan"].prior * len(fleet) == pytest.approx(
        pd.Series(fleet.labels).value_counts().sort_index()
    )
    pd.testing.assert_frame_equal(diagnose(parts, model), diagnose(fleet, learn(fleet, SETTINGS)))
    pd.testing.assert_frame_equal(
        evaluate(parts, fault="fan", folds=3).table, evaluate(fleet, fault="fan", folds=3).table
    )


def test_a_cluster_that_loses_a_worker_gives_the_same_result(folder):
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as local,
        Client(local) as client,
    ):
        spread, results = spread_over(client), []

        def unreliable(work, jobs):
            for result in spread(work, jobs):
                results.append(result)
                if len(results) == 12:
                    client.sync(next(iter(local.workers.values())).kill)
                yield result

        parts = Parts.from_folder(folder[0], unreliable)
        table = diagnose(parts, learn(parts, SETTINGS))
    assert len(results) > 20
    pd.testing.assert_frame_equal(table, diagnose(folder[1], learn(folder[1], SETTINGS)))


def test_a_folder_partitioned_by_engine(tmp_path):
    flights = simulate(3, 30).flights
    flights.to_parquet(tmp_path, partition_cols=["unit"])
    assert (
        fleet_content(read_fleet(tmp_path))
        == fleet_content(Parts.from_folder(tmp_path).sample)
        == fleet_content(read_fleet(flights))
    )


def test_the_sample_has_a_fault_that_another_always_follows(monkeypatch):
    monkeypatch.setattr(parts, "SAMPLE_FLIGHTS", 30)
    labels = np.where(np.arange(3000) % 10 < 5, "nominal", "worn").astype(object)
    labels[2004] = "cracked"
    table = pd.DataFrame(
        {"unit": np.arange(3000) // 10, "cycle": np.arange(3000), "x": np.sin(np.arange(3000)), "fault": labels}
    )
    sample = Parts.of(read_fleet(table, conditions="none")).sample
    assert len(sample) < 200
    assert "cracked" in np.array(sample.classes)[sample.labels]
