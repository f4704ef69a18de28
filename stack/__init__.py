"""The full stack on one machine, without Docker. `make stack` and the tests both start it."""
