"""Every public name shows its parameters, and has an example that runs."""

import doctest
import inspect

import pytest

import refmodel


def signatures(public):
    if inspect.isfunction(public):
        return [inspect.signature(public)]
    members = (getattr(public, name) for name in vars(public) if not name.startswith("_") or name == "__init__")
    return [inspect.signature(member) for member in members if inspect.isfunction(member) or inspect.ismethod(member)]


@pytest.mark.parametrize("name", refmodel.__all__)
def test_parameters_are_named_and_explained(name):
    public = getattr(refmodel, name)
    assert not any(p.kind is p.VAR_KEYWORD for found in signatures(public) for p in found.parameters.values())
    own = public if inspect.isfunction(public) else vars(public).get("__init__", lambda: None)
    assert [p for p in inspect.signature(own).parameters if p != "self" and p not in public.__doc__] == []


@pytest.mark.parametrize("name", refmodel.__all__)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(refmodel, name)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    results = [runner.run(example) for example in doctest.DocTestFinder().find(public)]
    assert results[0].attempted > 0
    assert sum(result.failed for result in results) == 0
