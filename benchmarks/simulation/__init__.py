"""How often tests reject and bands cover, where the truth is known."""
