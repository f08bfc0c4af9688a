"""The hand-set numbers of the health model. Everything else in it is estimated from the fleet."""

# Standard deviations beyond which a value is not noise; noise goes there once in two million readings. It is also
# the typical size of a change, since a much smaller one is not worth finding.
OUTLIER = 5.0
# The chance on any one flight of what training need not have shown: a sensor that shifts, a fault that clears by
# itself. A change is beyond doubt once the odds against it are this small.
RARE = 1e-4
# The odds of what is unusual for an engine: a fault on its first flight, a fault unlike any known, a second fault
# that came with no change of direction, or a first one that has gone.
UNLIKELY = 0.02
# A surprise that comes so many flights running is no spike, and a gap that long is no passing one.
RUN = 3
# Flights for which a change must stay beyond doubt before it is taken for good. Its kind and onset are clear by then.
CONFIRMATION = 8
# Flights that are averaged to measure a level: noise falls to a fifth, while wear barely moves.
BLOCK = 25
# A typical gradual fault takes this many flights to grow as large as a typical abrupt one, or to change its pace.
RAMP_FLIGHTS = 50
# Flights over which wear builds up the spread between engines, and over which an engine's rate of wear changes.
WEAR_FLIGHTS = 1000
# How far a fault strays from its signature, as a share of its size, until several engines have shown it.
UNLEARNED_SCATTER = 0.15
# The same for an engine unlike those that a mode was learned from, if that was one. It is divided by their number.
SINGLE_ENGINE_SCATTER = 0.7
# A variance that is added to every estimate of drift, for what the baseline gets wrong in the same way on each flight.
BASELINE_ERROR = 0.1
# Engines differ with heavier tails than a Gaussian's. Alerts allow for this many times the estimated variance,
# and estimates of wear for this many standard errors.
HEAVY_TAILS = 3.0
# Engines per fault from which a class can be learned as a whole. With fewer, its bins fit those engines instead.
ENOUGH_ENGINES = 5
# The chance below which a run of equal readings means a stuck sensor: less than once in a large fleet's records.
CHANCE_RUN = 1e-9
