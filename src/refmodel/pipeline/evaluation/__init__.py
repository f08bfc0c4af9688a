"""Scores on engines that the model never saw."""
