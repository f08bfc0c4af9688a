import numpy as np
import pytest
from planted import lasting_reports, pump_history, random_spec

from refmodel import DataNote, read_fleet

GIVEAWAYS = {
    "count flights": lambda table: (200 - table["cycle"]).where(table["unit"] >= 30),
    "repeat the label": lambda table: table["fault"].map({"nominal": 0, "leak": 7, "rub": 2, "seal": 3}),
    "name an engine": lambda table: "N" + (table["unit"] // 2).astype(str),
    "hold dates": lambda table: 45_000 + table["cycle"] // 3 + table["unit"],
}


@pytest.mark.parametrize("why", GIVEAWAYS)
def test_a_column_that_gives_the_answer_away_is_left_out_unless_it_is_named(why):
    table = pump_history().assign(extra=GIVEAWAYS[why])
    with pytest.warns(DataNote, match=f"{why}.*extra"):
        assert read_fleet(table, conditions="load").roles.features == tuple("abcdef")
    assert read_fleet(table, conditions="load", features="a,extra").roles.features == ("a", "extra")


def test_columns_of_zeros_ones_and_blanks_are_categories():
    table = lasting_reports(random_spec(3, 4, 1, seed=0), 6, 40, seed=0).replace({"m0": {-1: np.nan}})
    roles = read_fleet(table.assign(count=np.arange(240) % 3), conditions="none").roles
    assert (roles.categories, roles.sensors) == (("m0", "m1", "m2", "m3"), ("count",))


def test_a_count_that_stays_at_zero_until_a_fault_is_evidence():
    table = pump_history().query("unit < 12")
    table = table.assign(
        chips=(table["fault"] != "nominal") * (table["unit"] + 1) * (table["unit"] < 5), variant=table["unit"] % 3
    )
    assert {"chips", "variant"} <= set(read_fleet(table, conditions="load").roles.features)
