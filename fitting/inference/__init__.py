"""What a fit says, and how surely: its statistics, tests, coefficients and warnings."""
