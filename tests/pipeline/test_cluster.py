import subprocess
import sys

import pytest

from refmodel import DataNote, InputError, cluster
from refmodel.pipeline import cluster as module


@pytest.fixture
def scheduler(monkeypatch):
    """One on loopback, without workers."""
    from distributed import LocalCluster

    monkeypatch.setattr(module, "_PATIENCE", 0.25)
    monkeypatch.setattr(module, "_LONGEST_WAIT", 1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=0, **options) as local:
        yield local


def test_a_scheduler_without_workers_is_named(scheduler):
    with (
        cluster(scheduler=scheduler.scheduler_address) as spread,
        pytest.warns(DataNote, match="no workers"),
        pytest.raises(InputError, match="dask worker"),
    ):
        list(spread(abs, [-1]))


def test_a_lost_scheduler_is_named(scheduler, monkeypatch):
    monkeypatch.setattr(module, "note", lambda _: scheduler.sync(scheduler.scheduler.close))
    with (
        pytest.raises(InputError, match="scheduler was lost"),
        cluster(scheduler=scheduler.scheduler_address) as spread,
    ):
        list(spread(abs, [-1]))


def test_a_script_without_a_main_guard_is_told_so(tmp_path):
    (tmp_path / "job.py").write_text("from refmodel import cluster\nwith cluster(workers=1):\n    pass\n")
    ended = subprocess.run([sys.executable, tmp_path / "job.py"], capture_output=True, text=True, check=False)
    assert "__main__" in ended.stderr.splitlines()[-1]
    assert "address" not in ended.stderr.splitlines()[-1]
