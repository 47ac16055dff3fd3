"""Inspecting cameras in one process, with no servers."""
