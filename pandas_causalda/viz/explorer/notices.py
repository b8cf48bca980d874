"""Errors and warnings as text for the page, since those of a callback would vanish."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from pandas_causalda.base.messages import CausalWarning

_PAGE_WORDS = {
    r"use given=": "choose the mode see",
    r"use do to force": "choose the mode set to force",
    r"Widen it, or choose": "Try another value, or choose",
    r"Widen it, or ask for fewer rows": "Try a commoner value",
    r"Cut\(\) (removes|cuts)": r"Ticking every parent \1",
    r"Narrow the rows with where=, or ask": "Ask",
    r" (Choose a nearer|To compare the two values, pass) versus=.*": "",
    r" If that is no true bound, pass clip=False\.": "",
}
"""Messages name the arguments of calls, where the page has buttons or nothing."""


def in_page_words(text: str) -> str:
    for pattern, words in _PAGE_WORDS.items():
        text = re.sub(pattern, words, text)
    if (option := re.search(r"\b(time|unit|kinds)=", text)) and "attach" not in text.lower():
        text += f" {option[0]} goes in df.causal.attach(graph, ...), before explore()."
    return text


def explained(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "The kernel was interrupted."
    text = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}."
    return in_page_words(" ".join([text, *getattr(error, "__notes__", ())]))


@contextmanager
def caught_warnings() -> Iterator[list[str]]:
    """A list that gains the block's warnings when the block ends."""
    news: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CausalWarning)
        yield news
    news += dict.fromkeys(str(warning.message) for warning in caught)
