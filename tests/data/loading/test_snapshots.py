import numpy as np
import pandas as pd
import pytest
from planted import NO_LIFE, SIGNATURES, pump

from refmodel import DataNote, FleetModel, FleetState, InputError, ReferenceModel, diagnose, learn, read_fleet, trend


def two_snapshots(units, **faults):
    """At takeoff the load is higher, and the sensors answer to it in another way."""
    tables = []
    for unit in units:
        cruise, takeoff = pump(unit, 150, **faults), pump(unit, 150, seed=1, **faults)
        takeoff[list("abcdef")] += 40 - 12 * takeoff[["load"]].to_numpy()
        tables += [cruise.assign(report="cruise"), takeoff.assign(report="takeoff", load=takeoff["load"] + 1)]
    return pd.concat(tables, ignore_index=True)


@pytest.fixture(scope="module")
def history():
    return pd.concat([two_snapshots(range(25)), two_snapshots(range(25, 28), leak=(60, 30))])


@pytest.fixture(scope="module")
def model(history):
    return learn(read_fleet(history, conditions="load", snapshot="report"), NO_LIFE)


def test_both_snapshots_find_a_fault_sooner_than_either(history, model):
    test = two_snapshots(range(100, 130), leak=(50, 150))

    def delay(model, flights):
        table = diagnose(read_fleet(flights, like=model.roles), model, each_flight=True)
        assert not table.query("cycle < 50")["alert"].any()
        return (
            table.query("alert").groupby("unit")["cycle"].min().reindex(table["unit"].unique()).fillna(150).mean() - 50
        )

    for kind in ("cruise", "takeoff"):
        alone = learn(read_fleet(history[history["report"] == kind].drop(columns="report"), conditions="load"), NO_LIFE)
        assert delay(model, test) < 0.95 * delay(alone, test[test["report"] == kind])


def test_missing_snapshots_any_row_order_saving_and_a_state(model, tmp_path):
    model.save(tmp_path / "m")
    model, flights = (
        FleetModel.load(tmp_path / "m"),
        two_snapshots([200], leak=(100, 1)).sample(frac=0.8, random_state=0),
    )
    whole, state = diagnose(read_fleet(flights, like=model.roles), model), FleetState()
    assert whole[["fault", "suspect_sensor"]].values.tolist() == [["leak", ""]]
    for _, rows in flights.groupby(flights["cycle"] > 110):
        latest = state.update(read_fleet(rows, like=model.roles), model)
    pd.testing.assert_frame_equal(latest, whole, check_dtype=False)
    drift = trend(read_fleet(flights, like=model.roles), model).query("cycle > 110")
    assert drift[["a@cruise_drift", "a@takeoff_drift"]].mean().tolist() == pytest.approx([6, 6], abs=1)


def test_a_signature_holds_for_every_snapshot(history):
    signature = dict(zip("abcdef", map(float, SIGNATURES["leak"]), strict=True))
    reference = ReferenceModel.from_dict({"failure_modes": {"leak": {"prior": 0.01, "signature": signature}}})
    table = diagnose(read_fleet(history, conditions="load", snapshot="report", label="none"), reference)
    assert sorted(table.query("alert and fault == 'leak'")["unit"]) == ["25", "26", "27"]
    assert table.query("alert and fault == 'leak'")["size"].to_numpy() == pytest.approx(1, abs=0.15)


def test_the_option_is_suggested_and_no_row_is_lost_in_silence(history, model):
    with pytest.raises(InputError, match="give --snapshot report"):
        read_fleet(history, conditions="load")
    with pytest.raises(InputError, match="gives the snapshot of row 1 again"):
        read_fleet(pd.concat([history, history[:1]]), conditions="load", snapshot="report")
    with pytest.warns(DataNote, match="knows no snapshot climb"):
        assert np.isnan(read_fleet(history.replace("takeoff", "climb"), like=model.roles).columns()["a@takeoff"]).all()


def test_the_published_snapshots(shared, reasoner):
    path = shared / "agtf30/snapshots.csv.gz"
    options = reasoner(f"learn {path} --label none -o m", 2).stderr.splitlines()[-1]
    assert "--unit ESN --cycle Cycles --snapshot Snapshot --conditions Sensed_Altitude" in options
    reasoner(f"learn {path} --label none -o m {options}")
    assert "Sensed_T45@8_drift" in reasoner(f"trend {path} --model m --format csv").stdout
    assert reasoner(f"diagnose {path} --model m --format csv").stdout.count("\n") == 2
