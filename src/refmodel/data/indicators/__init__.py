"""From readings to condition indicators: regimes, the healthy baseline, and each engine's drift from it."""
