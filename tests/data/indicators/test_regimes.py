from refmodel import read_fleet
from refmodel.data.indicators.regimes import Regimes


def test_cmapss_has_one_regime_or_six(shared):
    fleets = (read_fleet(shared / f"cmapss/train_FD00{n}.txt.gz") for n in (1, 2))
    assert [len(Regimes.fit(fleet.conditions).centres) for fleet in fleets] == [1, 6]
