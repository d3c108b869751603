import importlib.util
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import faceage_core
from faceage_core import kernels


def built(folder, code):
    """Build an outside project against the installed package, and import it."""
    name = folder.name
    (folder / f"{name}.pyx").write_text(code, encoding="utf-8")
    # An editable install is not on sys.path, where Cython looks. The compiler needs no sanitiser.
    environment = os.environ | {
        "PYTHONPATH": str(Path(faceage_core.__file__).parents[1]),
        "LD_PRELOAD": "",
        "CFLAGS": "-O0",
    }
    build = [sys.executable, "-m", "Cython.Build.Cythonize", "--inplace", f"{name}.pyx"]
    subprocess.run(build, cwd=folder, env=environment, check=True)
    (library,) = (path for path in folder.glob(f"{name}.*") if path.suffix in (".so", ".pyd"))
    spec = importlib.util.spec_from_file_location(name, library)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    code = (Path(__file__).parent / "outside/flat.pyx").read_text(encoding="utf-8")
    return built(tmp_path_factory.mktemp("flat"), code)


def test_the_manuals_example_runs(tmp_path_factory, portrait):
    page = (Path(__file__).parents[2] / "docs/embedding.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```cython\n(.*?)```", page, re.DOTALL)
    example = built(tmp_path_factory.mktemp("manual"), code)
    assert_array_equal(example.label(portrait), kernels.lbp(portrait, method="uniform"))


def as_bytes(arrays):
    return arrays.reshape(len(arrays), -1).view(np.uint8)


def test_one_plan_gives_pythons_result_on_many_threads(flat, case):
    plan, source, expected = case.plan, case.source, case.expected(case.source)
    sources, outs = np.stack([source] * 3), np.full((4, 3, *plan.out_shape), 77, plan.out_dtype)
    with ThreadPoolExecutor(4) as pool:
        done = pool.map(lambda own: flat.run_each(plan, as_bytes(sources), as_bytes(own)), outs)
    assert list(done) == [3] * 4
    assert_array_equal(outs, np.broadcast_to(expected, outs.shape))


def test_a_plan_takes_other_shapes(flat, case):
    assert_array_equal(
        flat.run_on(case.plan, case.reshaped), case.expected(case.reshaped), strict=True
    )


def test_a_shape_that_does_not_suit_gives_a_status_and_no_output(flat):
    plan = kernels.plan(kernels.lbp_histograms, np.zeros((9, 9), np.uint8), grid=(3, 3))
    assert flat.refuses_shape(plan, [2, 9])
    assert flat.refuses_shape(plan, [-9, 9])
    assert not flat.refuses_shape(plan, [3, 3])


def test_nan_gives_a_status_and_later_changes_to_the_settings_do_no_harm(flat):
    vertices, triangles, outs = (
        np.stack([np.eye(3)] * 2),
        np.array([[0, 1, 2]], np.int32),
        np.zeros((2, 1)),
    )
    plan = kernels.plan(kernels.triangle_areas, vertices[0], triangles)
    vertices[1, 0, 0], triangles[0, 0] = np.nan, 10**9
    assert flat.run_each(plan, as_bytes(vertices), as_bytes(outs)) == 1
    assert outs[0, 0] == pytest.approx(3**0.5 / 2)
