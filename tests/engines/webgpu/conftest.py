import copy

import pytest

from cnnlib.engines.webgpu import WebGpuEngine


@pytest.fixture
def gpu(adapter):
    return WebGpuEngine(adapter)


@pytest.fixture
def cramped(adapter):
    """An engine whose device allows only tiny bindings and grids, and fails the test past them."""
    small = copy.copy(adapter)
    small.largest_binding, small.longest_dispatch = 4096, 2

    def bind(pipeline, bindings):
        assert max(binding.size for binding in bindings) <= small.largest_binding
        return adapter.bind(pipeline, bindings)

    def submit(commands):
        assert all(getattr(each, "workgroups", [0])[0] <= 2 for each in commands)
        adapter.submit(commands)

    small.bind, small.submit = bind, submit
    return WebGpuEngine(small)
