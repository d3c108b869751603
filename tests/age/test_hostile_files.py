"""A model file that is whole as a zip, but wrong inside."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest

from faceage_core.age import load_model
from faceage_core.storage import container
from saved_models import samples_for

SAVED = sorted(Path(__file__).with_name("saved").glob("*.faceage"))
VALUES = [None, -1, 0, 3, 2**40, 0.5, "x", [], [9, 9], {}, {"array": "absent"}]
CHANGES = [
    lambda array: array[:-1],
    lambda array: array[..., :-1],
    lambda array: array[None],
    lambda array: array[:0],
    lambda array: array.astype(str),
    lambda array: np.full_like(array, 10**9 if array.dtype.kind == "i" else np.nan),
]


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from places(node[key])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_changed_file_is_refused_or_answers_for_every_sample(path, portrait, monkeypatch):
    header, arrays = container.read_model_file(path)
    rng, samples, refusals = np.random.default_rng(0), samples_for(path.stem, portrait), 0
    for trial in range(80):
        changed = copy.deepcopy(header), dict(arrays)
        if trial % 2:
            node, key = (spots := list(places(changed[0]["steps"])))[rng.integers(len(spots))]
            node[key] = VALUES[rng.integers(len(VALUES))]
        elif "graph" not in (name := rng.choice(list(arrays))):
            changed[1][name] = CHANGES[rng.integers(len(CHANGES))](arrays[name])
        monkeypatch.setattr(
            "faceage_core.storage.files.read_model_file", lambda _, file=changed: file
        )
        try:
            model = load_model(path)
        except ValueError:
            refusals += 1
            continue
        shape = model[0].framing.shape if model[0].job == "age" else None
        if shape and shape != samples.shape[1:]:  # it is now a sound model of other faces
            with pytest.raises(ValueError, match="the fit was on"):
                model.predict(samples)
        else:
            assert len(model.predict(samples)) == len(samples)
    assert refusals > 30


@pytest.mark.parametrize(
    "path", [each for each in SAVED if "v1" not in each.name], ids=lambda path: path.stem
)
def test_the_unchanged_files_answer_as_they_did(path, portrait):
    expected = json.loads(path.with_name(f"{path.name[:2]}-answers.json").read_text())[path.stem]
    found = load_model(path).predict(samples_for(path.stem, portrait)).tolist()
    assert found == pytest.approx(expected, abs=1 if "pose" in path.name else 0.05)


def test_a_file_that_unpacks_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(container, "LARGEST_MODEL", 1000)
    with pytest.raises(ValueError, match="a model may hold"):
        load_model(SAVED[0])
