"""Imports point one way."""

import ast
from pathlib import Path

import faceage_core

LAYERS = [
    {"cli"},
    {"analyzer", "batch", "drawing", "video", "training", "evaluation"},
    {"age", "pose", "gaze"},
    {"features", "faces", "dynamics", "deep"},
    {"io", "kernels", "cluster"},
    {"models", "_native", "_extras", "_lazy", "_progress"},
]
DEPTHS = {name: depth for depth, names in enumerate(LAYERS) for name in names}
DEPTHS |= dict.fromkeys(["__init__", *faceage_core.__all__], DEPTHS["analyzer"])


def imported(node):
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def test_no_module_imports_from_a_layer_above_it():
    root = Path(faceage_core.__file__).parent
    imports = [
        (path.relative_to(root), name)
        for path in root.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        for name in imported(node)
        if name.startswith("faceage_core.")
    ]
    assert len(imports) > 300
    assert not [
        (str(path), name)
        for path, name in imports
        if DEPTHS[name.split(".")[1]] < DEPTHS[path.parts[0].removesuffix(".py")]
    ]
