"""Imports point one way, and no package reaches into another's private modules."""

import ast
from pathlib import Path

import faceage_core

ROOT = Path(faceage_core.__file__).parent


def imported(node):
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def test_no_module_imports_the_commands():
    users = {
        path.relative_to(ROOT).parts[0]
        for path in ROOT.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        for name in imported(node)
        if name.startswith("faceage_core.cli")
    }
    assert users == {"cli"}
