"""Timings of the service beside its peers; see docs/performance.md."""
