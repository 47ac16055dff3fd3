"""Generated from proto/linewatch/v1 by `make proto`."""
