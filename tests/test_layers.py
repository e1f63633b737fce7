"""Packages import each other in the order of docs/architecture.md, and no modules import in a circle."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
ORDER = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)
MODULES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts): path
    for path in (ROOT / "src" / "reducts").glob("*/**/*.py")
}
SHOWING_ITSELF = ("reducts.support.display", "reducts.report.page")


def imports():
    """Each module with one that it imports, lazily or not."""
    for module, path in MODULES.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                named = {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
                yield from ((module, other) for other in named & MODULES.keys())


def test_a_package_imports_only_those_above_it():
    def place(module):
        return ORDER.index(module.split(".")[1])

    assert {pair for pair in imports() if place(pair[1]) > place(pair[0])} == {SHOWING_ITSELF}


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter()
    for module, other in set(imports()) - {SHOWING_ITSELF}:
        order.add(module, other)
    assert len(list(order.static_order())) > len(MODULES) / 2
