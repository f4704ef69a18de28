"""Putting a caller's ids and names into a URL."""

from urllib.parse import quote


def path(*parts: str) -> str:
    for part in parts:
        # The service unquotes a path before it routes it, so no quoting keeps a slash in its part.
        if "/" in part or not part.strip("."):
            raise ValueError(f"{part!r} cannot be an id, a name or an alias.")
    return "".join(f"/{quote(part, safe='@')}" for part in parts)
