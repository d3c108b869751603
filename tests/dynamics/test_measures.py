import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import smiles
from faceage_core import dynamics
from faceage_core.dynamics import Phases, find_phases
from faceage_core.dynamics.face_model import generic_face, normalise_pose, warped_face
from faceage_core.dynamics.measures import MEASURES, measure
from faceage_core.faces.mesh import FIDUCIALS


def test_the_measures_are_those_of_table_4_1():
    amplitude = np.array([1, 2, 4, 7, 6, 4.0])  # speeds 10, 15, 25, 10, -15, -20
    found = measure(
        np.array([[amplitude + 1, amplitude - 1]]), Phases(range(6), range(0), range(0)), 10
    )
    named = dict(zip(MEASURES, found[0, 0], strict=True))
    third = np.cos(np.pi * (2 * np.arange(1, 7) - 1) * 2 / 12) @ amplitude / np.sqrt(3)
    expected = [
        *(24 / np.sqrt(6), named["dct_2"], third, *found[0, 0, 3:6], 0, 0, 0, 0),
        *(0.4, 0.2, 0.6, 4 / 6, 2 / 6, 7, 4, 3.5, 5, amplitude.std(), 14, 10, 4, 14 / 24, 10 / 24),
        *(25, 20, 15, 17.5, 75, 200, 62.5, 106.25, 40 / 6, 2),
    ]
    assert_allclose(found[0, 0], expected)
    assert not found[1:].any()
    assert len(set(dynamics.feature_names())) == 735


def test_phases_pass_over_twitches_and_may_be_cut_short():
    strengths, corners = smiles.smile_curve(rest=40)
    lips = 0.5 + 0.1 * strengths + 0.0002 * np.minimum(np.arange(len(strengths)), 35)
    onset, apex, offset = find_phases(lips)
    assert [onset[0], onset[-1], offset[0], offset[-1]] == pytest.approx(corners, abs=1)
    assert (apex.start, apex.stop) == (onset.stop, offset.start)
    assert [len(each) for each in find_phases(lips[:60])] == [15, 5, 0]
    assert find_phases(lips[:40]) is find_phases(lips[60:]) is None


def test_pose_scale_and_place_do_not_matter():
    moved = 3 * Rotation.from_euler("xyz", (20, -35, 70), True).apply(generic_face().copy()) + 40
    assert_allclose(normalise_pose(moved), generic_face(), atol=0.3)
    assert_allclose(warped_face(FIDUCIALS, moved[list(FIDUCIALS)]), moved, atol=1e-6)


def test_an_uneven_rate_gives_the_same_speeds():
    def speed(times):
        strengths = np.sin(np.pi * times / 2) ** 2
        meshes = [smiles.smiling(generic_face(), each) for each in strengths]
        return dynamics.expression_from_landmarks(times, meshes).features()[
            "onset.mouth.max_speed_rising"
        ]

    even = np.arange(61) / 30
    assert speed(np.delete(even, [5, 12, 13, 14, 17, 40])) == pytest.approx(speed(even), rel=0.02)
