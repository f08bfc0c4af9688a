import json

import pytest
from planted import FIXTURES

from refmodel import InputError
from refmodel.models.reference import ReferenceSpec
from refmodel.models.storage import yaml_file


def test_the_published_schema_is_current():
    published = json.loads((FIXTURES.parents[2] / "docs/reference-model.schema.json").read_text())
    current = ReferenceSpec.model_json_schema()
    assert {name: set(part["properties"]) for name, part in published["$defs"].items()} == {
        name: set(part["properties"]) for name, part in current["$defs"].items()
    }
    assert published["$defs"]["FailureMode"]["properties"]["prior"]["maximum"] == 1


def with_signature(text):
    return yaml_file.parse(f"failure_modes:\n  hpt:\n    prior: 0.01\n    signature: {text}\n", ReferenceSpec, "m.yaml")


def test_signatures_as_people_type_them():
    typed = with_signature("{T48: +0.70 %, Wf: '0,4%', Nc: \u221221, Ps30: Down, T50: +}")
    assert typed.signatures["hpt"] == {"T48": "0.7%", "Wf": "0.4%", "Nc": -21, "Ps30": "down", "T50": "up"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{T48: hot}", "as up or down"),
        ("{T48: 0,7%}", "decimal comma"),
        ("{T48: 0}", "moves no sensor"),
        ("{T48: nan}", "no change"),
    ],
)
def test_a_bad_signature_gets_its_line(text, complaint):
    with pytest.raises(InputError, match=f"m.yaml, line 4: .*{complaint}"):
        with_signature(text)
