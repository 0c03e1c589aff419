"""A reader's own shaders. docs/webgpu.md, whose code is run too, has one train a network."""

import numpy as np
import pytest

from cnnlib.engines.webgpu import Kernel, ShaderError

SOURCE = """
struct Settings { scale: f32, shift: i32, count: u32 }
// @binding(7) var<uniform> unused: f32;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@binding(0) @group(0) var<storage> x: array<f32>;
@group(0) @binding(2) var<uniform> settings: Settings;

@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < settings.count { y[id.x] += settings.scale * x[id.x] + f32(settings.shift); }
}
"""
X = np.arange(6.0).reshape(2, 3)


@pytest.fixture(scope="module")
def kernel(adapter):
    return Kernel(SOURCE)


def test_numpys_arrays_are_changed_in_place_whatever_their_order(kernel):
    y = np.ones((3, 2)).T
    kernel(X, y, (2, -1, 6), workgroups=2)
    assert (y == 2 * X).all()


def test_the_engines_arrays_stay_on_the_device(kernel, gpu):
    y, counts = gpu.xp.ones((2, 2, 3)), gpu.adapter.counts.copy()
    before = y + 0
    kernel(gpu.from_numpy(X) * 2, y[1], (0.5, 0, 6), workgroups=(2, 1))
    assert "submissions" not in gpu.adapter.counts - counts
    assert (y.get() == [np.ones((2, 3)), X + 1]).all() and (before.get() == 1).all()


def test_atomics_count_in_whole_numbers(adapter):
    count = Kernel("""
    @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
    @group(0) @binding(1) var<uniform> step: vec2u;
    @compute @workgroup_size(8) fn main() { atomicAdd(&total, step.y); }""")
    total = np.array([2**31], np.uint32)
    count(total, (0, 3), workgroups=5)
    assert total[0] == 2**31 + 120


def test_timing_changes_nothing(kernel):
    y = np.ones((2, 3))
    assert 0 < kernel.time(X, y, (1, 1, 6), workgroups=2) < 0.5
    assert (y == 1).all()


def test_a_slip_in_the_source_is_shown_with_its_line(adapter):
    with pytest.raises(ShaderError, match=r"(?s)wgsl:10:.*settings.scale \* z"):
        Kernel(SOURCE.replace("* x[", "* z["))
    with pytest.raises(ShaderError, match="@compute"):
        Kernel("fn main() {}")


@pytest.mark.parametrize(
    ("arguments", "workgroups", "message"),
    [
        ((X, X), 1, "takes x, y, settings"),
        ((X, X, (1, 2)), 1, "settings has 3 numbers"),
        ((X, X, (1, 0.5, 1)), 1, "0.5 is not"),
        ((X.astype(int), X, (1, 1, 1)), 1, "x holds f32"),
        ((3.0, X, (1, 1, 1)), 1, "takes an array"),
        ((X, X, (1, 1, 1)), 1.5, "whole number"),
        ((X, X, (1, 1, 1)), 2**32, "at most"),
    ],
)
def test_a_slip_in_the_call_is_named(kernel, arguments, workgroups, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kernel(*arguments, workgroups=workgroups)
