"""Reasoning with an expert's model."""
