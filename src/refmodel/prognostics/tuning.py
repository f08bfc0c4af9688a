"""An Optuna search for the ensemble's parameters, over folds of whole engines."""

import hashlib
import os
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import TrialState

from refmodel import parallel
from refmodel.data.parts import Spread
from refmodel.errors import InputError
from refmodel.files import PathLike
from refmodel.prognostics import ensemble, scores
from refmodel.prognostics.ensemble import EnsembleOptions, Examples
from refmodel.progress import track

_SPACE = {
    "n_estimators": optuna.distributions.IntDistribution(100, 1000),
    "max_depth": optuna.distributions.IntDistribution(3, 10),
    "learning_rate": optuna.distributions.FloatDistribution(1e-3, 0.3, log=True),
    "subsample": optuna.distributions.FloatDistribution(0.3, 1),
    "colsample_bytree": optuna.distributions.FloatDistribution(0.3, 1),
    "min_child_weight": optuna.distributions.IntDistribution(1, 200, log=True),
    "gamma": optuna.distributions.FloatDistribution(0, 5),
    "reg_alpha": optuna.distributions.FloatDistribution(1e-8, 10, log=True),
    "reg_lambda": optuna.distributions.FloatDistribution(1e-8, 10, log=True),
}


def tune(
    examples: Examples,
    options: EnsembleOptions,
    trials: int,
    seed: int,
    journal: PathLike | None = None,
    spread: Spread | None = None,
    at_once: int = 2,
) -> optuna.Study:
    """Run until `trials` have finished. A search with the same `journal` goes on where it stopped.

    Trials run `at_once` side by side, fold by fold, and one that trails the median is pruned.
    """
    study = _study(examples, options, journal)
    done = len(study.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED)))
    study.sampler = optuna.samplers.TPESampler(seed=seed + done, constant_liar=True)
    if not done:
        study.enqueue_trial(ensemble.DEFAULTS | {"reg_alpha": 1e-8})
    for start in track(range(done, trials, at_once), "Searching"):
        running = {study.ask(_SPACE): [] for _ in range(min(at_once, trials - start))}  # type: ignore[var-annotated]
        for step, fold in enumerate(np.unique(examples.fold).tolist()):
            jobs = [(fold, seed, trial.params) for trial in running]
            results = (spread or parallel.lazily)(partial(_loss, examples, options), jobs)
            for trial, loss in list(zip(running, results, strict=True)):
                running[trial].append(loss)
                trial.report(float(np.mean(running[trial])), step)
                if trial.should_prune():
                    study.tell(trial, state=TrialState.PRUNED)
                    del running[trial]
        for trial, losses in running.items():
            study.tell(trial, float(np.mean(losses)))
    return study


def _study(examples: Examples, options: EnsembleOptions, journal: PathLike | None) -> optuna.Study:
    """A study is named after its data, so a journal never mixes trials of different searches."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)
    name = hashlib.sha256(
        examples.described.features.tobytes() + repr((options.horizon, options.loss)).encode()
    ).hexdigest()[:16]
    try:
        storage = None
        if journal is not None:
            Path(journal).parent.mkdir(parents=True, exist_ok=True)
            _mend(Path(journal))
            storage = optuna.storages.JournalStorage(
                JournalFileBackend(str(journal), JournalFileOpenLock(str(journal)))
            )
        pruner = optuna.pruners.MedianPruner()
        return optuna.create_study(storage=storage, study_name=name, pruner=pruner, load_if_exists=True)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(
            f"{journal} cannot serve as the search's journal: {error}. Remove it to start afresh."
        ) from None


def _mend(journal: Path) -> None:
    """Drop a last line that a crash left unfinished."""
    content, opening = journal.read_bytes() if journal.exists() else b"", b'{"op_code"'
    if not opening.startswith(content[: len(opening)]):
        raise ValueError("it holds something else")
    if content and not content.endswith(b"\n"):
        os.truncate(journal, content.rfind(b"\n") + 1)


def _loss(examples: Examples, options: EnsembleOptions, job: tuple[int, int, dict[str, Any]]) -> float:
    """RMSE in cycles, or with the NASA loss the mean S-score, against capped labels."""
    fold, seed, parameters = job
    (member,) = ensemble.train_members(examples, replace(options, parameters=parameters), fold, [seed])
    rows = (examples.fold == fold) & examples.whole
    predicted = (
        ensemble.predict([ensemble.load_member(member)], examples.described.features[rows], examples.plain[rows])[0]
        * options.horizon
    )
    true = np.minimum(examples.remaining[rows], 1) * options.horizon
    if options.loss == "squared":
        return scores.rmse(predicted, true)
    scale = ensemble.tolerance(options.horizon)
    return scores.s_score(predicted / scale, true / scale) / len(true)
