"""The capture service's own cameras, and the spool that takes their frames to the intake."""
