"""What plots show, as arrays. Nothing here draws."""
