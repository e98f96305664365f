"""Counts in sentences."""


def counted(count: int, noun: str) -> str:
    """Give "1 speaker", or "1,200 tokens"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
