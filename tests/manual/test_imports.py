import ast
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "python" / "offpath"

# A module imports only from rows above its own. A method that is a front door to a later layer,
# such as Model.report, imports it when it is called.
LAYERS = [
    "_core arrays errors",
    "io.files io.times io.settings modelfile.progress",
    "policy tracks io.detections",
    "geometry results demo",
    "modelfile.packing",
    "modelfile.compiled monitor",
    "plugins evaluation.search report.overview evaluation.rate_check evaluation.measures",
    "components io",
    "selectors pipeline preprocess transitions scaffold model",
    "classifiers detectors scenes learning report live evaluation.roc_plot",
    "builtin estimators fleet testing",
    "cli",
    "__main__",
]
RANKS = {name: rank for rank, row in enumerate(LAYERS) for name in row.split()}


def part_of(module):
    return next((name for name in RANKS if f"{module}.".startswith(f"{name}.")), None)


def test_imports_point_one_way():
    wrong = []
    for path in SOURCE.rglob("*.py"):
        module = ".".join(path.relative_to(SOURCE).with_suffix("").parts)
        if (own := part_of(module)) is None:
            assert path.name == "__init__.py", f"{module} has no layer"
            continue
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "offpath":
                for alias in node.names:
                    used = part_of(f"{node.module}.{alias.name}".removeprefix("offpath."))
                    if used not in (None, own) and RANKS[used] >= RANKS[own]:
                        wrong.append(f"{module} imports {used}")
    assert wrong == []
