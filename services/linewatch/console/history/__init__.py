"""What the console remembers, in one SQLite file."""
