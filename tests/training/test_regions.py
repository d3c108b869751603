import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from faceage_core.features import RegionFeatures

torch = pytest.importorskip("torch", reason="needs the train extra")

from faceage_core.training.deep.regions import RegionNets  # noqa: E402


@pytest.fixture(scope="module")
def faces():
    """Stripes deepen with age in the lower half only."""
    rng = np.random.default_rng(0)
    ages = rng.integers(1, 80, 200)
    pixels = rng.normal(120, 8, (200, 64, 48))
    pixels[:, 32:] += ages[:, None, None] / 3 * np.sin(np.arange(32))[:, None]
    return pixels.astype(np.uint8), ages


def test_the_nets_share_nothing():
    net, patches = RegionNets(3, 11).eval(), torch.randn(2, 3, 18, 18)
    changed = patches * torch.tensor([1, -1, 1])[:, None, None]
    moved = (net(changed) != net(patches)).unflatten(1, (3, 11)).any(dim=2)
    assert moved.tolist() == [[False, True, False]] * 2


def test_regions_that_show_age_learn_it(faces):
    pixels, ages = faces
    kept = RegionFeatures(
        [each for each in range(16) if each not in (1, 13)], epochs=100, random_state=0
    )
    kept.fit(pixels[:150], ages[:150], female=np.where(ages[:150] % 3, ages[:150] % 2, np.nan))
    assert kept.transform(pixels[:3]).shape == (3, 4 * 11)
    errors = abs(kept.region_ages(pixels[150:]).T - ages[150:]).mean(axis=2).T
    assert errors[3, 1] < 0.75 * errors[0, 1]
    assert np.isnan(errors).sum() == 14


def test_the_descriptor_has_176_values(faces):
    assert RegionFeatures(global_net=False, epochs=1).fit_transform(*faces).shape == (200, 176)


@pytest.mark.parametrize("head", ["layer", "svm", "forest"])
def test_the_command_trains_a_model_that_runs_without_pytorch(
    faceage, faces, tmp_path, monkeypatch, head
):
    monkeypatch.chdir(tmp_path)
    for index, face in enumerate(faces[0][:100]):
        Image.fromarray(face).save(f"{index}.png")
    rows = [f"{index}.png,{age},{'fm'[index % 2]}\n" for index, age in enumerate(faces[1][:100])]
    for name, own in [("train.csv", rows[:70]), ("test.csv", rows[70:])]:
        (tmp_path / name).write_text("path,age,gender\n" + "".join(own))
    line = f"train train.csv --aligned --method regions --head {head} --epochs 15 --drop 0 -o m"
    assert faceage(line)[0] == 0
    code = (
        "import sys; from faceage_core.cli import app; app(standalone_mode=False);"
        " assert 'torch' not in sys.modules"
    )
    line = "evaluate test.csv --aligned --model m --json --parts parts.png"
    output = subprocess.check_output([sys.executable, "-c", code, *line.split()])
    assert json.loads(output)["mae"] < 12
    assert (tmp_path / "parts.png").stat().st_size > 10_000
