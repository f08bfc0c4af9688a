import pandas as pd
import pytest

from refmodel import InputError, read_fleet
from refmodel.data.loading.true_life import with_truth


def test_truth_is_in_the_order_of_the_file_and_never_negative(tmp_path):
    table = pd.DataFrame({"unit": ["c", "a", "b"], "cycle": 1, "x": [1.5, 2.5, 3.5]})
    fleet, path = read_fleet(table, learning=False), tmp_path / "truth.txt"
    path.write_text("30\n10\n20\n")
    assert dict(zip(fleet.units, with_truth(fleet, path).rul, strict=True)) == {"a": 10, "b": 20, "c": 30}
    path.write_text("30\n-10\n20\n")
    with pytest.raises(InputError, match="number 2 is negative"):
        with_truth(fleet, path)
