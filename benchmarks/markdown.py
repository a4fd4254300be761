"""The pieces that reports are made of."""

from collections.abc import Iterable, Sequence


def section(title: str, *parts: str) -> str:
    return "\n\n".join([f"### {title}", *filter(None, parts)])


def verdict(aim: str, is_met: bool, figure: str) -> str:
    return f"- Target, {aim}: {'met' if is_met else '**missed**'} ({figure})."


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    alignment = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, alignment, *rows))


def duration(seconds: float) -> str:
    for unit, scale in (("us", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:#.3g}".rstrip(".") + f" {unit}"
    return f"{seconds:.2f} s"


def megabytes(size: float) -> str:
    return f"{size / 1e6:.0f} MB"
