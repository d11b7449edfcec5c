"""The source stays easy to find one's way in."""

import ast
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import lumpsplit

ROOT = Path(lumpsplit.__file__).parent
MOST_MODULES = 16


@pytest.fixture(scope="module")
def modules():
    def name(path):
        return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts)

    return {
        name(path).removesuffix(".__init__"): ast.parse(path.read_bytes())
        for path in ROOT.rglob("*.py")
    }


def imported(tree, modules):
    """Also those imported inside a function, or only for types."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in modules else node.module for name in inner)


def test_no_modules_import_each_other_in_a_circle(modules):
    graph = {name: set(imported(tree, modules)) for name, tree in modules.items()}
    assert "lumpsplit.rules.model" in graph["lumpsplit.rules.tree"]
    TopologicalSorter(graph).prepare()  # its error lists the circle


def test_no_folder_holds_too_many_modules():
    sizes = Counter(path.parent for path in ROOT.rglob("*.py") if path.name != "__init__.py")
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}


def test_no_public_class_name_is_defined_twice(modules):
    homes = defaultdict(list)
    for name, tree in modules.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(name)
    assert homes["Rulebook"] == ["lumpsplit.rules.rulebook"]
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}
