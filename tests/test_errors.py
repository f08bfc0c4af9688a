import pickle

import pytest

from refmodel.errors import CellError, EmptyTable, InputError, located


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (CellError("row 3 is short."), "a.csv, row 3 is short."),
        (InputError("row numbers are missing."), "a.csv: row numbers are missing."),
        (EmptyTable("a.csv is no table."), "a.csv: a.csv is no table."),
        (InputError("it is empty.", "b.csv"), "a.csv: b.csv: it is empty."),
    ],
)
def test_the_file_is_named_once_whatever_the_message_says(error, shown):
    with pytest.raises(type(error)) as caught, located("a.csv"), located("a.csv"):
        raise error
    from_a_worker = pickle.loads(pickle.dumps(caught.value))
    assert (str(from_a_worker), from_a_worker.source) == (shown, "a.csv")
