"""Markdown tables, printed a row at a time since a run is long."""


def print_heading(*headings: str) -> None:
    print()
    print_row(*headings)
    print_row(*["---"] * len(headings))


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
