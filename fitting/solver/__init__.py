"""From sums over the rows to coefficients. Nothing here knows what kind of term it is fitting."""
