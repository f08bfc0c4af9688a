"""Changes to a reference model that flight data supports."""
