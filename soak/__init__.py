"""Long runs against a service of their own, on loopback. Each stops by itself."""
