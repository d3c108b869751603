import os
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import settings
from matplotlib.cbook import get_sample_data
from PIL import Image

CHECKOUT = Path(__file__).parents[1]

# `python -m pytest` puts the checkout first, where it would hide the installed package.
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != CHECKOUT]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("FACEAGE_DATA", CHECKOUT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; point FACEAGE_DATA at them")
    return folder


@pytest.fixture(scope="session")
def photo_path():
    return Path(get_sample_data("grace_hopper.jpg", asfileobj=False))


@pytest.fixture(scope="session")
def portrait(photo_path):
    """A real grey face of 125 x 100 pixels."""
    with Image.open(photo_path) as photo:
        return np.asarray(photo.convert("L").resize((100, 125), box=(160, 100, 360, 350)))


@pytest.fixture(scope="session")
def wrinkled():
    """Small synthetic faces whose fine stripes deepen with age, and their ages."""
    rng = np.random.default_rng(0)
    ages = rng.integers(1, 80, 160)
    stripes = np.sin(1.9 * np.arange(32)[:, None] + rng.uniform(0, 7, (160, 1, 1)))
    faces = 120 + ages[:, None, None] / 5 * stripes + rng.normal(0, 5, (160, 32, 28))
    return faces.astype(np.uint8), ages


@pytest.fixture(scope="session")
def photo(photo_path):
    with Image.open(photo_path) as image:
        return image.convert("RGB")


@pytest.fixture(scope="session")
def eyes():
    """The eye centres in the photo."""
    return (222.5, 190.0), (305.0, 186.5)


@pytest.fixture
def faceage(monkeypatch, capfd):
    """Run the command; return its status, output and messages."""
    from faceage_core.cli import main

    monkeypatch.setattr("faceage_core.cli.gc", Mock())  # its settings are for a whole process

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["faceage", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capfd.readouterr()

    return run
