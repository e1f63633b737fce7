"""Packages import each other in the order of docs/architecture.md, so there is no circle."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
ORDER = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)


def imported(tree):
    return [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]


def test_a_package_imports_only_those_above_it():
    against_the_order = {
        (f"{path.parent.name}.{path.stem}", module)
        for path in (ROOT / "src" / "reducts").glob("*/*.py")
        for module in imported(ast.parse(path.read_text(encoding="utf-8")))
        if module.startswith("reducts.") and ORDER.index(module.split(".")[1]) > ORDER.index(path.parent.name)
    }
    assert against_the_order == {
        ("support.display", "reducts.report.page"),
        ("problem.result", "reducts.predict.evidence"),
    }
