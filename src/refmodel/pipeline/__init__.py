"""Learning, diagnosing and evaluating: the only place where reasoner and prognostics meet."""
