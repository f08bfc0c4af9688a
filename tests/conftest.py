import os
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from planted import NO_LIFE, SMALL_ENSEMBLE, bearings, growing_fleet, pump_history, read_bearings

from refmodel import Settings, learn, read_fleet, simulate
from refmodel.cli import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets, which is not part of the repository."""
    folder = os.environ.get("REFMODEL_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("REFMODEL_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def history():
    return read_fleet(simulate(90, seed=101).flights)


@pytest.fixture(scope="session")
def model(history):
    return learn(history, Settings(members=5, parameters={"n_estimators": 60, "learning_rate": 0.1}))


@pytest.fixture
def reasoner(tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def diagnoser(history):
    return learn(history, NO_LIFE)


@pytest.fixture(scope="session")
def bearing_model():
    return learn(read_bearings(bearings(60, 0)), SMALL_ENSEMBLE)


@pytest.fixture(scope="session")
def pumps():
    """Learned from two machines per fault, so it answers from the signatures."""
    return learn(read_fleet(pump_history(), conditions="load"))


@pytest.fixture(scope="session")
def failing_pumps():
    return learn(read_fleet(growing_fleet(0, 20, 14), conditions="load"), replace(SMALL_ENSEMBLE, horizon=80))
