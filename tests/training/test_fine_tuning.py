import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("torch", reason="needs the train extra")

import torch

from faceage_core import analyze
from faceage_core.age.net import AGES
from faceage_core.faces.squares import Square
from faceage_core.storage.files import read_model
from faceage_core.training.age_net import AgeLessons, AgeNet, Example, age_targets
from faceage_core.training.deep.export import from_net
from faceage_core.training.deep.loop import as_batch, training_steps
from faceage_core.training.fine_tuning import _split


def test_the_shipped_net_comes_back_into_pytorch(photo):
    net, faces = (
        read_model("net").net,
        np.array([photo.resize((128, 128), box=(150, 110, 370, 330))]),
    )
    evidence, female = from_net(AgeNet(), net)(as_batch(list(faces)))
    assert_allclose(evidence.detach(), net(faces)["evidence"], atol=1e-2)
    assert_allclose(female.detach(), net(faces)["female"], atol=1e-2)


def test_fine_tuning_moves_ages_and_keeps_gender(faceage, photo):
    for index in range(32):
        photo.reduce(2).rotate(index - 16).save(f"{index}.jpg")
    Path("t.csv").write_text("path,age\n" + "".join(f"{i}.jpg,{39 + i % 3}\n" for i in range(32)))
    assert faceage("train t.csv --method net --epochs 12 -o m")[0] == 0
    assert json.loads(faceage("evaluate t.csv --model m --json")[1])["mae"] < 3
    assert analyze(photo, model="m")[0].gender == analyze(photo)[0].gender


def test_no_person_is_both_learned_and_held_out():
    learned, held_out = _split(np.arange(200) % 40, seed=0)
    assert (len(learned), len(held_out)) == (170, 30)
    assert not set(learned % 40) & set(held_out % 40)


def test_a_set_of_adults_does_not_teach_that_faces_are_adult(photo):
    square = Square(260 + 220j, 200)
    examples = [Example(photo, square, (age, age + 9), 1, "adults") for age in (20, 30, 40)]
    evidence = torch.zeros(len(AGES), requires_grad=True)

    def net(faces):
        return evidence.expand(len(faces), -1), torch.zeros(len(faces), 1)

    AgeLessons(examples).loss(net, np.random.default_rng(0), 16, 32).backward()
    assert evidence.grad[:13].abs().sum() < 1e-3 < evidence.grad[20:50].abs().sum()


def test_targets_spread_around_exact_ages_and_over_bins():
    exact, binned, oldest = age_targets(np.array([(30, 30), (20, 29), (116, 116)], float))
    assert (exact @ AGES, binned[20:30].std(), oldest.argmax()) == pytest.approx((30, 0, 100))


@pytest.mark.parametrize("muon", [False, True])
def test_a_resumed_run_ends_like_an_unbroken_one(muon, tmp_path):
    def run(stop, checkpoint):
        torch.manual_seed(0)
        net = torch.nn.Conv2d(16, 16, 3)

        def loss(rng, done):
            return (net(torch.tensor(rng.random((2, 16, 3, 3))).float()) - 1).square().mean()

        steps = training_steps(net, loss, 300, 0.01, muon=muon, checkpoint=checkpoint)
        return [value for _, value in zip(range(stop), steps, strict=False)]

    whole = run(300, None)
    run(260, tmp_path / "c.pt")
    assert_allclose(run(300, tmp_path / "c.pt"), whole[250:], rtol=1e-4)
    assert whole[-1] < 0.05 * whole[0]
