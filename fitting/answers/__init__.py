"""Using a fitted model at new points."""
