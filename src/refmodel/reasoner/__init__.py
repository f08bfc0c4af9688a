"""Diagnosis: learned networks, reference models and their review."""
