"""The capture stage: from files and cameras to frames.

Every run lists its `files` and has `decoding`. The rest is for cameras. A `rig` runs a `feed` for
each camera of a `camera_file`. The feed reads `grab`s from one of the `sources`, picks some by
its rate, by `signals` or by `settling`, and sends them to its `outbox`. `sight` raises `faults`.
"""
