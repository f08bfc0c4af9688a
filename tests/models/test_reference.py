import json

from planted import FIXTURES

from refmodel.models.reference import ReferenceSpec


def test_the_published_schema_is_current():
    published = json.loads((FIXTURES.parents[2] / "docs/reference-model.schema.json").read_text())
    current = ReferenceSpec.model_json_schema()
    assert {name: set(part["properties"]) for name, part in published["$defs"].items()} == {
        name: set(part["properties"]) for name, part in current["$defs"].items()
    }
    assert published["$defs"]["FailureMode"]["properties"]["prior"]["maximum"] == 1
