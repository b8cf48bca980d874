"""Fits users' text into a width, without knowing the font."""

import unicodedata
from functools import lru_cache

_LONGEST = 200
"""No label has room for more characters, and `shorten` takes quadratic time."""


def text_width(text: str, size: float) -> float:
    """An estimate that holds for the wider of the usual sans-serif fonts."""
    return size * sum(map(_letter_width, text))


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shorten(text: str, width: float, size: float) -> str:
    """One printable line of at most this width. The middle goes, as names differ at their ends."""
    text = text if len(text) <= _LONGEST else text[: _LONGEST // 2] + text[-_LONGEST // 2 :]
    text = printable(text)
    shown, kept = text, len(text)
    while kept > 1 and text_width(shown, size) > width:
        kept -= 1
        shown = text[: kept - kept // 3].rstrip() + "…" + text[len(text) - kept // 3 :]
    return shown


@lru_cache(4096)
def _letter_width(letter: str) -> float:
    if letter in "iljI.,:;'|!() ftr-/":
        return 0.37
    if letter in "mwMW…%@" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.7 if letter.isupper() or letter in "+−=×<>" else 0.62
