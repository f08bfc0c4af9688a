import pytest
from planted import SIGNATURES, each_flight, moved, pump


@pytest.mark.parametrize(
    ("named", "mended", "left"),
    [
        ("Leak", ["leak"], {"rub"}),
        ("", ["leak", "rub"], set()),
        ("leak+rub", ["leak", "rub"], set()),
        ("", ["leak"], {"rub"}),
        ("the leaking pipe", ["leak"], {"rub"}),
        ("leak", ["rub"], {"leak"}),
        ("leak", [], {"leak", "rub"}),
    ],
)
def test_what_a_repair_leaves_is_still_named_and_still_alerts(pumps, named, mended, left):
    flights = pump(113, leak=(40, 1), rub=(90, 1))
    for fault in mended:
        moved(flights, 140, [-change for change in SIGNATURES[fault]])
    table = each_flight(flights, pumps, [(140, "repair", named)])
    assert table.loc[139, "faults"] in ("leak+rub", "rub+leak")
    after = table.loc[143:]
    assert all(set(faults.split("+")) - {""} == left for faults in after["faults"])
    assert after["alert"].eq(bool(left)).all()


def test_asking_about_the_second_of_two_faults_gives_its_own_size(pumps):
    flights = moved(pump(114, leak=(40, 1), rub=(90, 1)), 40, SIGNATURES["leak"])
    sizes = [each_flight(flights, pumps, fault=fault).loc[200, "size"] for fault in ("leak", "rub")]
    assert sizes == pytest.approx([2, 1], abs=0.2)
