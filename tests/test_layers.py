"""Imports point one way, and no package reaches into another's private modules."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import faceage_core

ROOT = Path(faceage_core.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}
# From the top down. A part imports only from those after it.
LAYERS = [
    *("cli", "training.recipes", "batch", "drawing", "evaluation.plots", "plotting", "evaluation"),
    *("training", "analysis", "datasets", "gaze", "pose", "age", "features", "training.deep"),
    *(
        "dynamics",
        "tracking",
        "storage.files",
        "storage.codec",
        "age.net",
        "learners",
        "faces",
        "storage",
        "nets",
        "io",
    ),
    *("cluster", "kernels", "models", "_base", "_native"),
]
SHARED = ("_base", "_native")


def imports_of(path):
    """Yield the modules that a file imports, leaving out a package's list of its public names."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module:
            base = node.module.split(".")[1:]
            if node.level:
                base = [*path.relative_to(ROOT).parts[: -node.level], *node.module.split(".")]
            elif not node.module.startswith("faceage_core"):
                continue
            for alias in node.names:
                name = ".".join([*base, alias.name])
                if (name := name if name in MODULES else ".".join(base)) in MODULES:
                    yield name


def part_of(module):
    return max((part for part in LAYERS if f"{module}.".startswith(f"{part}.")), key=len)


IMPORTS = [
    (module, imported)
    for module, path in MODULES.items()
    if "on_demand(" not in path.read_text(encoding="utf-8")
    for imported in imports_of(path)
]


def test_no_part_imports_from_one_above_it():
    assert len(IMPORTS) > 500
    upward = [
        (module, imported)
        for module, imported in IMPORTS
        if LAYERS.index(part_of(imported)) < LAYERS.index(part_of(module))
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = defaultdict(set)
    for module, imported in IMPORTS:
        graph[module] |= {imported} - {module}
    assert len(list(TopologicalSorter(graph).static_order())) > 150  # which refuses a cycle


def test_private_modules_stay_within_their_package():
    intruders = [
        (module, imported)
        for module, imported in IMPORTS
        if "._" in imported and not imported.startswith((*SHARED, module.partition(".")[0]))
    ]
    assert intruders == []
