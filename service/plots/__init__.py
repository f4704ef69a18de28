"""Plots. The serving process imports only `tasks`; the rest, and matplotlib, load in a worker."""
