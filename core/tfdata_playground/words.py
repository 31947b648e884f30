"""Numbers and shapes as people read them."""

import re
from collections.abc import Sequence

STARTS_WITH_NAME = re.compile(
    r"\S*(?:[./\\_]\w|-\d)"
    r"|(?!(?:the|an?|no|its?|this|there) )(?:[\w()-]+ ){1,3}[\w()-]+\.\w+,? (?:is|has|holds|cannot|does) "
)
"""As in "cat.jpg", "train-00000-of-00004", "max_delta" or "my cat.jpg is"."""


def count(number: int, noun: str) -> str:
    """`count(3, "batch")` is "3 batches"."""
    plural = noun + ("es" if noun.endswith(("tch", "ss", "x")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def size(nbytes: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if nbytes < 999.5 or unit == "TB":
            break
        nbytes /= 1000
    return f"{nbytes:,.0f} {unit}" if unit == "B" or nbytes >= 9.95 else f"{nbytes:.1f} {unit}"


def duration(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"
    if seconds >= 9.995:
        return f"{seconds:.0f} s"
    if seconds >= 0.9995:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.0f} ms" if seconds >= 0.00995 else f"{seconds * 1000:.1f} ms"


def number(value: float) -> str:
    """Three significant digits, without an exponent for everyday sizes."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def ordinal(position: int) -> str:
    """`ordinal(0)` is "1st"."""
    n = position + 1
    suffix = "th" if n % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
    return f"{n:,}{suffix}"


def shape(dims: Sequence[int]) -> str:
    return "×".join(map(str, dims)) or "scalar"


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest as it is. A file's or a setting's name keeps its spelling."""
    return text if STARTS_WITH_NAME.match(text) else text[:1].upper() + text[1:]


def listing(items: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def without_flags(message: str) -> str:
    """For someone who did not start the server, and so cannot follow advice on its flags."""
    return re.sub(
        r", or raise --memory| ?(?<=\. )--(?:seconds|memory|thorough)\b[^.]*\.?", "", message
    ).rstrip()
