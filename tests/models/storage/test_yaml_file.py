import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import FIXTURES

from refmodel import InputError, ReferenceModel
from refmodel.models.proposals import Proposals
from refmodel.models.reference import ReferenceSpec
from refmodel.models.storage import yaml_file

CLEAN = """format: 1
failure_modes:
  fan: {prior: 0.01}
  hpc:
    prior: 0.02
monitors:
  low:
    false_alarm: 0.02
    detects: {fan: 0.6, hpc: 0.9}
    when: {indicator: SmLPC, below: 12}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, name="model.yaml"):
        (tmp_path / name).write_bytes(text.encode())
        return ReferenceModel.load(tmp_path / name)

    return load


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "# Title\n---\n" + CLEAN,
        CLEAN.replace("false_alarm", "False Alarm").replace("fan: 0.6", '" FAN ": 6e-1'),
        CLEAN.replace("prior: 0.02", "prior: 0,02").replace("false_alarm: 0.02", "false_alarm: 2%"),
        CLEAN.replace("prior: 0.02", "prior: &p 0.02").replace("false_alarm: 0.02", "<<: {false_alarm: *p}"),
    ],
)
def test_forms_give_the_clean_model(load, text):
    assert load(text).spec == load(CLEAN).spec


def test_names_stay_text(load, tmp_path):
    model = load(CLEAN + "".join(f"  {name}: {{false_alarm: 0}}\n" for name in ("no", "on", "1e3", "007", "null")))
    model.save(tmp_path / "again.yaml")
    assert ReferenceModel.load(tmp_path / "again.yaml").links.monitors == ("low", "no", "on", "1e3", "007", "null")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fan: 0.6", "fam: 0.6", "line 9: .*no failure mode. Did you mean 'fan'"),
        ("  hpc:\n", "  Fan:\n", "line 4: 'Fan' is given again, after line 3"),
        ("false_alarm", "false_alram", "line 8: .*Did you mean 'false_alarm'"),
        ("prior: 0.02", "prior: 2", "line 5: .*probability from 0 to 1"),
        ("prior: 0.02", "prior: nan", "line 5: "),
        ("fan: 0.6", "fan: 0.01", "line 9: .*below the false alarm"),
        ("prior: 0.01", "prior: 0,01", "line 3: .*decimal comma"),
        ("    false_alarm: 0.02\n", "", "line 7: .*false_alarm is missing"),
        (", below: 12", "", "line 10: .*give `below` or `above`"),
        ("    prior", "\tprior", "line 5: .*not valid YAML"),
        ("format: 1", "format: 3", "line 1: .*newer version"),
        ("format: 1", "x: " + "[" * 30 + "]" * 30, "line 1: nesting is past the limit"),
        (
            "format: 1",
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "line 8: aliases",
        ),
        (CLEAN, "", "line 1: the file is empty"),
    ],
)
def test_mistakes_get_the_file_line_and_remedy(load, old, new, message):
    with pytest.raises(InputError, match=f"model.yaml, {message}"):
        load(CLEAN.replace(old, new))


@settings(max_examples=400)
@given(st.data(), st.sampled_from([("engine.yaml", ReferenceSpec), ("proposals.yaml", Proposals)]))
def test_mangled_yaml_gives_a_value_or_a_clear_error(data, fixture):
    text = (FIXTURES / fixture[0]).read_text()
    at, junk = data.draw(st.integers(0, len(text))), st.sampled_from([*":{}[]&*!,\n\t\"'%-?|>#\0", "  ", "\n---\n"])
    mangled = (
        text[:at] + data.draw(junk | st.text(max_size=3)) + text[at + data.draw(st.sampled_from([0, 1, 6, 9999])) :]
    )
    try:
        assert yaml_file.parse(mangled, fixture[1], "file").format in (1, 2)  # Without its line, it is 2.
    except InputError as error:
        assert str(error).startswith("file, line ")


@pytest.mark.parametrize("null", ["null", "~", "NULL", ""])
def test_null_is_as_good_as_leaving_a_key_out(null):
    text = (
        "failure_modes:\n  'null':\n    prior: 0.1\n    rate: %s\nmonitors:\n  m:\n    false_alarm: 0\n    when: %s\n"
    )
    spec = yaml_file.parse(text % (null, null), ReferenceSpec, "file")
    assert (spec.failure_modes["null"].rate, spec.monitors["m"].when) == (None, None)
