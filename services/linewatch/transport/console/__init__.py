"""The console as a service."""
