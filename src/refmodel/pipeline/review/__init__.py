"""A review of a reference model: what the flights show, what they support, and how the result would diagnose."""
