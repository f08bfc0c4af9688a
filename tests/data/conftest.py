import pytest

from refmodel import read_fleet


@pytest.fixture
def read(tmp_path):
    def read(text, name="flights.csv", **roles):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_fleet(tmp_path / name, **roles)

    return read
