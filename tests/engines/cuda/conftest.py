import os

import pytest

from tests.engines.cuda import stand_in


@pytest.fixture(params=["cupy", "cuda"])
def gpu_engine(request):
    return request.param if os.environ.get("CNNLIB_TEST_GPU") else stand_in.engine(request.param)
