"""Models on Triton and KServe. `remote` and `kserve_server` cannot share a process."""
