"""Writes measured tables into the benchmarks page, between markers that name them."""

import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"


def publish(name: str, text: str) -> None:
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    page, found = re.subn(
        f"(?s){start}.*?{end}", lambda _: f"{start}\n{text}\n{end}", PAGE.read_text("utf-8")
    )
    if found != 1:
        raise SystemExit(f"{PAGE.name} needs the markers {start} and {end}, once.")
    PAGE.write_text(page, "utf-8")
