"""Long calls: waiting for them, or keeping them in the catalog as jobs."""
