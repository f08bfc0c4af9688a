import re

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


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (
            "ESN,Cycles_Since_New,Sensed_Mach,Sensed_VBV",
            "--unit ESN --cycle Cycles_Since_New --label none --conditions Sensed_Mach",
        ),
        (
            "Engine S/N,CSN,TAT (degC),Bleed mode",
            "--unit 'Engine S/N' --cycle CSN --label none --conditions 'TAT (degC)'",
        ),
        (
            "EngineID,Flight,N1 %,Fault code",
            "--unit EngineID --cycle Flight --label 'Fault code' --nominal 0 --conditions 'N1 %'",
        ),
        ("Product,UDI,Torque,Machine failure", "--label 'Machine failure' --nominal 0"),
    ],
)
def test_suggestions_are_right_or_absent(read, names, options):
    rows = [f"E{n // 20},{n},{0.7 + n % 4 / 50},{n % 2},{n * n / 7}" for n in range(60)]
    with pytest.raises(InputError) as caught:
        read("\n".join([f"{names},EGT", *rows]))
    (line,) = re.findall(r"add them:\n  (.*)", str(caught.value))
    assert line == options
