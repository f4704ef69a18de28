"""The compiled loops over rows. They are serial and release the GIL; `Rows` supplies threads."""
