"""From a table to the rows and columns of a fit."""
