"""Random models, fitted here and by mgcv."""
