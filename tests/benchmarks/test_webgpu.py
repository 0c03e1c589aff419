"""The webgpu engine's benchmark, on a tiny network. The times here mean nothing."""

import cnnlib as cl
from benchmarks import webgpu
from benchmarks.networks import Case
from cnnlib.engines.webgpu import WebGpuEngine


def test_only_replayed_steps_are_timed(adapter):
    tiny = Case("Tiny", (3,), 2, [cl.ReLU()])
    few, many = (webgpu.python_time(WebGpuEngine(adapter), tiny, steps, 1) for steps in (1, 4))
    assert few["dispatches"] == many["dispatches"] > 0
    assert many["seconds"] > 0 < many["seconds_on_empty_grids"]
