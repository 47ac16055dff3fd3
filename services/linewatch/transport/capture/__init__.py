"""The capture service's front door: a frame is checked, stored and queued."""
