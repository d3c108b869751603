"""The build backend of faceage-kernels, which has no sources of its own.

It copies the kernels' files from the repository to a temporary folder, and renames the package in
them. That folder is an ordinary meson-python project. It is what the sdist holds, and what a wheel
is built from.
"""

import contextlib
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mesonpy
from pyproject_metadata import StandardMetadata

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]

_SOURCES = (
    "LICENSE",
    "meson.build",
    "meson.options",
    "src/*",
    "faceage_core/capi.pxd",
    "faceage_core/py.typed",
    "faceage_core/kernels/*.py",
    "faceage_core/_base/__init__.py",
    "faceage_core/_base/checks.py",
    "faceage_core/_base/dispatch.py",
    "faceage_core/_base/threads.py",
    "faceage_core/_native/__init__.py",
    "faceage_core/_native/*.pyi",
    "docs/embedding.md",
    "docs/kernels.md",
    "tests/conftest.py",
    "tests/test_runtime.py",
    "tests/embedding/*.py",
    "tests/embedding/outside/*.pyx",
    "tests/kernels/*.py",
    "tests/reference/*.py",
)
_LEFT_OUT = "detections.py[xi]"  # which only `find_faces` needs

# Applied in this order, to paths and to text. The subpackage `kernels` becomes the top level.
_RENAMES = {
    "from faceage_core import kernels": "import faceage_kernels as kernels",
    "faceage_core.kernels": "faceage_kernels",
    "faceage_core/kernels": "faceage_kernels",
    "faceage_core": "faceage_kernels",
    "'faceage-core'": "'faceage-kernels'",  # the project in meson.build
}

get_requires_for_build_wheel = mesonpy.get_requires_for_build_wheel


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    destination = Path(wheel_directory).resolve()
    with _assembled() as project, contextlib.chdir(project):
        return mesonpy.build_wheel(str(destination), config_settings)


def build_sdist(sdist_directory: str, config_settings: dict[str, Any] | None = None) -> str:
    # meson-python would pack what git has committed, which the assembled files are not.
    with _assembled() as project:
        metadata = StandardMetadata.from_pyproject(_pyproject_of(project), project)
        (project / "PKG-INFO").write_bytes(bytes(metadata.as_rfc822()))
        name = Path(sdist_directory).resolve() / project.name
        archive = shutil.make_archive(str(name), "gztar", project.parent, project.name)
    return Path(archive).name


@contextlib.contextmanager
def _assembled() -> Iterator[Path]:
    version = _pyproject_of(REPOSITORY)["project"]["version"]
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, f"faceage_kernels-{version}")
        for pattern in _SOURCES:
            sources = [path for path in REPOSITORY.glob(pattern) if not path.match(_LEFT_OUT)]
            if not sources:
                raise FileNotFoundError(f"{REPOSITORY} has no {pattern}; build from a whole clone")
            for source in sources:
                target = project / _renamed(source.relative_to(REPOSITORY).as_posix())
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(_renamed(source.read_text("utf-8")), "utf-8")
        shutil.copy(HERE / "README.md", project)
        (project / "pyproject.toml").write_text(_standalone_pyproject(version), "utf-8")
        yield project


def _renamed(text: str) -> str:
    for old, new in _RENAMES.items():
        text = text.replace(old, new)
    return text


def _standalone_pyproject(version: str) -> str:
    text = (HERE / "pyproject.toml").read_text("utf-8")
    text = text.replace('"assemble"\nbackend-path = ["."]', '"mesonpy"')
    return text.replace('dynamic = ["version"]', f'version = "{version}"')


def _pyproject_of(folder: Path) -> dict[str, Any]:
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))
