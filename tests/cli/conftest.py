import pytest

from refmodel import simulate
from refmodel.data.io.writing import write_table


@pytest.fixture
def flights(reasoner, model):
    model.save("fleet.model")
    write_table(made := simulate(8, seed=41).flights, "flights.csv")
    return made
