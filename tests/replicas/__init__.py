"""A package, so that the stack ends with these tests and not with the whole run."""
