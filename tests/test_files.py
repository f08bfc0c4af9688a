import pytest

from refmodel import InputError, files


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_earlier_output_whole(tmp_path, failure):
    files.write_text(path := tmp_path / "out.csv", "earlier")
    with pytest.raises((KeyboardInterrupt, InputError)), files.replacing(path) as draft:
        draft.write_text("half")
        raise failure
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.csv", "earlier")]
