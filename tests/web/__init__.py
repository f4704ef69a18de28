"""A package, so that the browser ends with these tests and not with the whole run."""
