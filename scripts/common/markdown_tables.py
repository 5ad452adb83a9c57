"""Printing figures as the tables of docs/benchmarks.md."""

from collections.abc import Iterable, Sequence


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{x:.3f}" if isinstance(x, float) else str(x) for x in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    print_header(*header)
    for row in rows:
        print_row(*row)
