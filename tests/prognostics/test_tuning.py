from planted import SMALL_ENSEMBLE, bearings, read_bearings

from refmodel.pipeline.learning import training_sets
from refmodel.prognostics import ensemble, tuning


def test_a_search_resumes_even_after_a_crash(tmp_path):
    _, ((describer, examples, *_),) = training_sets(read_bearings(bearings(10, 9)), SMALL_ENSEMBLE)
    options = ensemble.EnsembleOptions(describer.horizon)
    first = tuning.tune(examples, options, 2, 0, tmp_path / "search.journal").trials
    again = tuning.tune(examples, options, 3, 0, tmp_path / "search.journal")
    assert len(again.trials) == 3
    # A search that began afresh would repeat the values, but not the times at which they were found.
    assert [(t.value, t.datetime_start) for t in again.trials[:2]] == [(t.value, t.datetime_start) for t in first]
    assert again.trials[2].params not in [trial.params for trial in first]
    with open(tmp_path / "search.journal", "a") as journal:
        journal.write('{"op_code": 4, "worker_id": "torn by a cra')
    assert len(tuning.tune(examples, options, 4, 0, tmp_path / "search.journal").trials) == 4
