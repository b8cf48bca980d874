import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.CausalWarning")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page):
    text, variables = page.read_text("utf-8"), {}
    for example in re.findall(r"(?s)```python\n(.*?)```", text):
        exec(example, variables)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    ("script", "printed"), [("demo.py", "true answer"), ("custom_mechanism.py", "neighbours")]
)
def test_scripts_run(script, printed, capsys):
    runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")
    assert printed in capsys.readouterr().out
