"""Makes docs/reference.md from the code. `make reference` writes it."""
