import pytest

from faceage_core.kernels import _dispatch


@pytest.fixture(autouse=True, scope="module", params=_dispatch.CPU_LEVELS)
def cpu_level(request):
    """Run every kernel test on every level that this machine has."""
    with pytest.MonkeyPatch.context() as patch:
        for family in _dispatch.FAMILIES:
            patch.setattr(_dispatch, family, _dispatch.load(family, request.param))
        yield request.param
