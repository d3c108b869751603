import pytest

from faceage_core.evaluation import BandError, age_errors


def test_a_worked_example():
    errors = age_errors([5, 9, 30, 95], [7, 5, 30, 75])
    assert (errors.n, errors.mae) == (4, 6.5)
    assert [errors.cumulative_score[years] for years in (1, 2, 4, 15)] == [0.25, 0.5, 0.75, 0.75]
    assert errors.bands == [
        BandError("0-9", 2, 3, -1),
        BandError("30-39", 1, 0, 0),
        BandError("80+", 1, 20, -20),
    ]


@pytest.mark.parametrize(("ages", "estimates"), [([], []), ([1, 2], [1]), ([1, 2], [[1], [2]])])
def test_estimates_must_pair_with_ages(ages, estimates):
    with pytest.raises(ValueError, match="one estimate for each"):
        age_errors(ages, estimates)
