"""What a column's name says about numbers that could be read in two ways."""

import re

from pandas_causalda.base.types import Name

_MONEY = {"price", "cost", "fee", "fare", "amount", "charge", "rent", "msrp", "salary", "revenue"}
_KEYS = {"id", "key", "code", "no", "nr", "num", "number", "serial", "sku", "ref"}
_POSTCODES = {"zip", "zipcode", "postcode", "postal", "pin", "pincode", "plz"}
_CHANGES = {"change", "growth", "increase", "gain", "lift", "uplift", "markup", "roi"}
_CHANGES |= {"diff", "difference", "delta", "net", "profit", "return", "offset"}
_COUNTS = {"count", "cnt", "n", "num", "number", "age", "children", "kids", "visits"}
_TIME_STEMS = "date|day|month|period|time|year|ym|yyyy|dt|cohort|calendar"


def words_in(name: Name) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|%", str(name))}


def names_change(name: Name) -> bool:
    return bool(words_in(name) & _CHANGES)


def names_count(name: Name) -> bool:
    """As ``n_visits`` does. In ``floor_number``, the number counts nothing."""
    return bool(words_in(name) & _COUNTS) and not str(name).lower().endswith(("num", "number"))


def names_key(name: Name) -> bool:
    return bool(words_in(name) & (_KEYS | _POSTCODES))


def names_money(name: Name) -> bool:
    return bool(words_in(name) & _MONEY)


def names_time(name: Name) -> bool:
    return bool(re.search(_TIME_STEMS, str(name), re.IGNORECASE))


def names_other_than_time(name: Name) -> bool:
    """As ``order_id`` and ``salary`` do, and ``date_id`` does not."""
    return (names_money(name) or names_key(name)) and not names_time(name)
