"""Books: their renderer, the networks that read their spines, and the studies of both."""
