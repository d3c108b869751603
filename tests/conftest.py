import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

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
def portrait():
    """A real grey face of 125 x 100 pixels."""
    import numpy as np
    from matplotlib.cbook import get_sample_data
    from PIL import Image

    with Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)) as photo:
        return np.asarray(photo.convert("L").resize((100, 125), box=(160, 100, 360, 350)))
