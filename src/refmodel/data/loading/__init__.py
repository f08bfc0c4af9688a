"""From cells to a checked `Fleet`: roles, maintenance records and cruise means."""
