import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import FIXTURES

from refmodel import FleetModel, InputError, limits


def test_a_model_that_unpacks_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        FleetModel.load(FIXTURES / "fleet.model")


@settings(max_examples=60)
@given(st.floats(0, 1), st.binary(min_size=1, max_size=4))
def test_a_mangled_model_opens_or_is_called_damaged(tmp_path_factory, where, junk):
    raw, path = (FIXTURES / "fleet.model").read_bytes(), tmp_path_factory.getbasetemp() / "mangled.model"
    at = int(where * len(raw))
    path.write_bytes(raw[:at] + junk + raw[at + len(junk) :])
    try:
        assert len(FleetModel.load(path).forecaster.members) == 5
    except InputError as error:
        assert "mangled.model" in str(error)
