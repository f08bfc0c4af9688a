"""From a command's options to fleets, models and settings."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from refmodel import files
from refmodel.cli.output import say
from refmodel.data.fleet import Fleet
from refmodel.data.io.folders import table_files
from refmodel.data.io.tables import Table
from refmodel.data.loading.assign_roles import RoleOptions
from refmodel.data.loading.reading import read_fleet
from refmodel.data.loading.true_life import with_truth
from refmodel.data.parts import Parts, Spread
from refmodel.data.simulation.simulator import INDICATORS, simulate
from refmodel.errors import DataNote, InputError, muted
from refmodel.pipeline.cluster import cluster
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.settings import Settings
from refmodel.prognostics.ensemble import read_parameters
from refmodel.reasoner.reference.reference_model import MATRIX_ENDINGS, YAML_ENDINGS, ReferenceModel

Options = dict[str, Any]
Model = FleetModel | ReferenceModel | None
_READING = (*(field.name for field in fields(RoleOptions)), "run_to_failure", "findings", "events", "encoding", "dates")
_INPUTS = ("model", "reference", "findings", "events", "parameters", "since", "proposals", "test", "truth")
_LEARNING = ["bins", "plain", "cuts", "edge_score", "search", "root", "required", "forbidden", "mode_names"]
_LEARNING += ["horizon", "loss", "members", "parameters"]


def protect(output: files.PathLike | None, options: Options, endings: tuple[str, ...] = ()) -> None:
    """Checked before any long work."""
    data = options.get("data")
    tables = list(data) if isinstance(data, tuple) else [data] if data else []
    if output is not None and Path(output).exists():
        with muted(DataNote):
            tables += [part for folder in tables if Path(folder).is_dir() for part in table_files(folder)]
    files.protect(output, *tables, *(options.get(name) for name in _INPUTS))
    if output is not None and endings:
        files.suffix(output, endings)


def is_reference(path: str) -> bool:
    return Path(path).suffix.lower() in YAML_ENDINGS + MATRIX_ENDINGS


def model(options: Options) -> Model:
    """With no DATA and no model, the reference methods use the built-in fleet's reference model."""
    path = options.get("model")
    if path is None:
        if options.get("method") not in ("w", "noisy-or"):
            return None
        if options.get("data"):
            raise InputError(f"the method {options['method']} needs a reference model: give --model MODEL.yaml.")
        say("Model: the illustrative turbofan reference model.")
        return ReferenceModel.turbofan()
    if is_reference(path):
        return ReferenceModel.load(path, options.get("encoding"))
    unused = [
        p.opts[0]
        for p in click.get_current_context().command.params
        if p.name in _LEARNING and options.get(p.name or "")
    ]
    if unused:
        raise InputError(f"{unused[0]} is settled when a model is learned. Give it to `learn`, or leave out --model.")
    learned = FleetModel.load(path)
    marks = [("simulated data", learned.simulated), ("model-labelled flights", learned.model_labelled)]
    say(*(f"The model was learned from {what}." for what, true in marks if true))
    return learned.without_life() if options.get("no_rul") else learned


def reference(options: Options) -> ReferenceModel | None:
    return ReferenceModel.load(options["reference"], options.get("encoding")) if options.get("reference") else None


def settings(options: Options) -> Settings:
    given = {field.name: options[field.name] for field in fields(Settings) if options.get(field.name) not in (None, ())}
    if "bins" in given:
        rule = given["bins"].lower()
        given["bins"] = None if rule == "none" else int(rule) if rule.isdecimal() else rule
    if options.get("cuts"):
        if "bins" in given:
            raise InputError("give --bins or --cuts. Features without cuts of their own are binned by auto.")
        given["bins"] = options["cuts"]
    if "parameters" in given:
        given["parameters"] = read_parameters(given["parameters"])
    if "mode_names" in given:
        given["mode_names"] = [name.strip() for name in given["mode_names"].split(",")]
    return Settings(**given, remaining_life=not options.get("no_rul"))


def spread(options: Options) -> Spread | None:
    if not (options.get("workers") or options.get("scheduler")):
        return None
    opened = cluster(options["workers"], options["scheduler"], options["memory_limit"])
    return click.get_current_context().with_resource(opened)


def _reading(options: Options, model: Model, learning: bool) -> Options:
    reading = {name: options[name] for name in _READING if options.get(name) is not None}
    if isinstance(model, FleetModel):
        return reading | {"like": model.roles}
    if isinstance(model, ReferenceModel):
        reading |= {"monitors": model.state_columns, "learning": learning}
        if model.indicators and "conditions" not in reading:
            known = model.indicators.roles
            reading["conditions"] = tuple(dict.fromkeys(map(known.column_of, known.conditions)))
            reading = {"snapshot": known.snapshot} | reading
    return reading


def fleet(options: Options, model: Model = None, learning: bool = True) -> Fleet:
    """`learning=False` lets a reference model model a table that lacks the roles of learning."""
    source, reading = options.get("data"), _reading(options, model, learning)
    if source is None:
        built_in = simulate(seed=options.get("seed", 0))
        source = Table(built_in.flights, "the built-in fleet")
        reading = {"indicators": INDICATORS if "features" not in reading else None, "events": built_in.events} | reading
    flights = read_fleet(source, **reading)
    size = (
        f"{len(flights.units):,} engines, {len(flights):,} flights"
        if flights.tracked
        else f"{len(flights):,} independent rows"
    )
    say(
        f"Data: {flights.source}, {size}{', simulated' if flights.simulated else ''}.",
        f"Roles: {flights.roles}.",
    )
    return flights


def test_fleet(options: Options, training: Fleet) -> Fleet:
    own = {name: options[name] for name in ("encoding", "dates", "run_to_failure", "failed")}
    return with_truth(fleet(own | {"data": options["test"]}, FleetModel(training.roles)), options["truth"])


def parts(options: Options, model: Model = None, learning: bool = True) -> Parts:
    if not (isinstance(options.get("data"), str) and Path(options["data"]).is_dir()):
        return replace(Parts.of(fleet(options, model, learning)), spread=spread(options))
    found = Parts.from_folder(options["data"], spread(options), **_reading(options, model, learning))
    say(
        f"Data: {found.source}, in {len(found.loaders):,} parts{', simulated' if found.simulated else ''}.",
        f"Roles: {found.roles}.",
    )
    return found
