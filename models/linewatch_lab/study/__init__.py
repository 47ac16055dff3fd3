"""Experiments: a grid of trainings from one file, and what it shows."""
