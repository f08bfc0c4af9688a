import pytest

from refmodel import InputError


def test_missing_roles_are_offered_ready_to_paste(read):
    rows = [f"E{n // 8},{n},{30000 + n},{n * n},{'OK' if n % 8 < 6 else 'leak'}" for n in range(16)]
    text = "\n".join(["ESN,Flight no,Altitude,EGT,Status", *rows])
    with pytest.raises(InputError) as caught:
        read(text)
    assert "--unit ESN --cycle 'Flight no' --label Status --nominal OK --conditions Altitude" in str(caught.value)
    fleet = read(text, unit="esn", cycle="flight no", label="status", nominal="ok", conditions="altitude")
    assert (fleet.roles.features, fleet.classes) == (("EGT",), ("OK", "leak"))


def test_arff_rows_are_independent(read):
    fleet = read(
        "@relation r\n@attribute x numeric\n@attribute c {1,2}\n@attribute k {a,b}\n@data\n1,1,a\n?,2,b\n", "t.arff"
    )
    assert (fleet.tracked, fleet.roles.label, fleet.roles.categories) == (False, "k", ("c",))
