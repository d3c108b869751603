import pytest

from faceage_core._base import dispatch


@pytest.fixture(autouse=True, scope="module", params=dispatch.CPU_LEVELS)
def cpu_level(request):
    """Run every kernel test on every level that this machine has."""
    with pytest.MonkeyPatch.context() as patch:
        for family in dispatch.FAMILIES:
            patch.setattr(dispatch, family, dispatch.load(family, request.param))
        yield request.param
