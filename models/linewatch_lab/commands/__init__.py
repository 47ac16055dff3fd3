"""The workshop's commands. The CLI finds this package by its entry point."""
