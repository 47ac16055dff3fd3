"""Randomised pictures of parts on a table, with exact labels."""
