"""The object store, and the stations that are published in it."""
