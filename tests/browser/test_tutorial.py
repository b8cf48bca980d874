import ast

from docs.make_pictures import ROOT, run_tutorial


def test_the_first_tutorial_runs_and_its_claims_hold():
    notebook = run_tutorial(ROOT / "tutorials" / "01_five_minutes.ipynb")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    shown = [output.data for output in outputs if "data" in output]
    assert {"image/png", "image/svg+xml"} <= {kind for data in shown for kind in data}
    means = next(data["text/plain"] for data in shown if "the truth" in data["text/plain"])
    usual, seeing, doing, truth = ast.literal_eval(means).values()
    assert abs(doing - truth) < 25
    assert 1.5 < (usual - seeing) / (usual - truth) < 2.5
