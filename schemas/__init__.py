"""What callers say and hear, and the plain values that pass between the other packages."""
