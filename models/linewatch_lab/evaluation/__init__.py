"""Scoring a station against labels."""
