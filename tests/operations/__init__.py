"""A package, so that the services end with these tests and not with the whole run."""
