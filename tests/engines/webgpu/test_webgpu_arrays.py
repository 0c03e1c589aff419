"""An array on the device does what NumPy's does, or says that it cannot."""

import re

import numpy as np
import pytest

from cnnlib.engines.webgpu.array import ELEMENTWISE

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(3, 4, 5)).astype(np.float32), RNG.normal(size=(4, 1)).astype(np.float32)
WHOLE, BYTES = RNG.integers(-9, 9, (4, 5)), RNG.integers(0, 256, (7, 3), np.uint8)
EXPRESSIONS = """
a[1:, ::-2, None, 3]; a[..., -1]; a[2, 1, 0]; a[:, 4:]; a.T.reshape(10, -1)
a[:, 1].reshape(3, 1, 5)
np.moveaxis(a, 0, -1); a.swapaxes(1, 2); np.flip(a, (0, 2)); np.squeeze(b); a.ravel()
np.broadcast_to(b, (2, 4, 3)); np.split(a, [1, 3], axis=2)[1]; np.pad(a, ((0, 0), (1, 2), (3, 0)))
np.concatenate([a, a[:, :2] * 2], axis=1); np.stack([n, n + 1], -1); a.repeat(2, axis=1)
a[[2, -1, 0]]; np.take(a, n % 4, axis=1); u[n[0] % 7] / np.float32(255); u + u; u[1:, 1]; u.sum()
a.sum(); a.sum((0, 2), keepdims=True); a.mean(-1); a.var(1, ddof=1); np.std(a, axis=0); a[:0].sum(0)
a.max((1, 2)); np.min(n, axis=0); (a > 1).any(1); np.all(a > -2); (a > 0).sum(); n.mean()
a.argmax(); n.argmax(axis=1, keepdims=True); n.argmin(0); np.where(a > b, a, 0); np.clip(a, -1, 0.5)
a ** 3; abs(a) ** -0.75; 2 ** a; n ** 2; n // 4; n % -4; ~(a > 0); (a > 0) + (b > 0); a.astype(int)
a @ a[0].T; a.transpose(0, 2, 1) @ a; a[0, 0] @ a[1].T; a @ a[0, 0]
a[None] @ a.swapaxes(1, 2)[:, None]
np.ones_like(n); np.full_like(a, -np.inf); a + np.arange(5, dtype=np.float32); np.tanh(a * 1000)
"""


def assert_same(ours, theirs):
    assert ours.shape == np.shape(theirs)
    assert (
        ours.dtype == (np.float32 if theirs.dtype.kind == "f" else theirs.dtype) or ours.size == 1
    )
    np.testing.assert_allclose(ours.get(), theirs, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("expression", re.split("; |\n", EXPRESSIONS.strip()))
def test_an_expression_gives_what_numpy_does(gpu, expression):
    arrays = {"a": A, "b": B, "n": WHOLE, "u": BYTES}
    sent = {name: gpu.from_numpy(array) for name, array in arrays.items()}
    assert_same(eval(expression, {"np": np}, sent), eval(expression, {"np": np}, arrays))


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_every_ufunc_gives_what_numpy_does(gpu, name):
    ufunc = getattr(np, name)
    first = (
        WHOLE if "f" not in "".join(ufunc.types) else abs(A) if name in "sqrt log1p power" else A
    )
    arrays = [first, WHOLE[0] if first is WHOLE else B][: ufunc.nin]
    assert_same(ufunc(*map(gpu.from_numpy, arrays)), ufunc(*arrays))


@pytest.mark.parametrize(
    ("shape", "axis"), [((3, 70_001), 1), ((700, 37), 0), ((9, 3, 500), (0, 2))]
)
def test_long_reductions(gpu, shape, axis):
    values = RNG.uniform(size=shape).astype(np.float32)
    assert_same(gpu.from_numpy(values).sum(axis), values.sum(axis))
    assert_same(gpu.from_numpy(-values).max(axis), (-values).max(axis))


def test_nan_and_infinity_are_kept_and_seen(gpu):
    values = np.float32([[1, np.nan, 3], [-np.inf, 2, np.inf]])
    for work in (
        *(np.isnan, np.isinf, np.isfinite, np.tanh, lambda x: np.maximum(x, 0)),
        *(lambda x: np.minimum(0, x), lambda x: x.max(1), lambda x: x.argmax(1)),
    ):
        assert_same(work(gpu.from_numpy(values)), work(values))


def changes(a):
    before, copied, view = a * 2, a.copy(), a[1]
    a += 1
    a[:, 1:] += a[:, :-1]
    a[0] = a[0, ::-1]
    fresh = a - 3
    earlier, row = fresh * fresh, fresh[2]
    fresh += fresh
    fresh[1, 2] = 7
    copied *= copied[0]
    a[a < 1] = 0
    fresh[A > 0] = copied.max()
    a.flatten()[:] = 5
    return a, before, copied, view, fresh, earlier, row


def test_a_change_in_place_reaches_views_and_spares_earlier_results(gpu):
    for ours, theirs in zip(changes(gpu.from_numpy(A)), changes(A.copy())):
        assert_same(ours, theirs)


@pytest.mark.parametrize(
    "work",
    [
        *(lambda a: np.dot(a, a[0].T), lambda a: a[0].dot(a[0, 0]), lambda a: np.dot(a, 2)),
        *(lambda a: a.T.flatten(), lambda a: np.amax(a, 1), lambda a: np.pad(a, 1, "constant")),
        *(lambda a: np.clip(a, a_min=0, a_max=1), lambda a: a.clip(max=0)),
    ],
)
def test_numpys_other_spellings(gpu, work):
    assert_same(work(gpu.from_numpy(A)), work(A))


def test_a_chain_is_one_dispatch(gpu):
    a, b, before = gpu.from_numpy(A), gpu.from_numpy(B), gpu.adapter.counts["dispatches"]
    assert_same(np.exp(-abs(a * b + 1)).sum(axis=1), np.exp(-abs(A * B + 1)).sum(axis=1))
    assert gpu.adapter.counts["dispatches"] == before + 1


def test_a_chain_may_be_longer_and_wider_than_one_shader(gpu):
    assert_same(sum(gpu.from_numpy(A * k) for k in range(40)), A * 780)


@pytest.mark.parametrize(
    ("work", "named"),
    [
        (np.sort, "np.sort"),
        (np.arctan, "np.arctan"),
        (np.add.accumulate, "np.add.accumulate"),
        (lambda a: a.cumsum(), ".cumsum"),
        (lambda a: a[a > 0], "masks"),
        (lambda a: a[:, [0, 1]], "arrays as indices"),
        (lambda a: np.pad(a, 1, mode="edge"), "np.pad with mode="),
        (np.asarray, "engine.to_numpy"),
        (lambda a: np.zeros(a.shape).__iadd__(a), "engine.xp.zeros"),
    ],
)
def test_what_has_no_shader_is_named(gpu, work, named):
    with pytest.raises((TypeError, AttributeError), match=re.escape(named)):
        work(gpu.from_numpy(A))


def test_slips_are_refused_as_numpy_refuses_them(gpu):
    a = gpu.from_numpy(A)
    for slip in (lambda: a[3], lambda: a[[0, 3]], lambda: a[0, 0, 0, 0]):
        pytest.raises(IndexError, slip)
    for slip in (lambda: a + a.T, lambda: a @ a, lambda: a.reshape(7), lambda: a[0].__iadd__(a)):
        pytest.raises(ValueError, slip)
    pytest.raises(ValueError, np.split, a, 2)
    with pytest.raises(OverflowError, match="32 bits"):
        gpu.from_numpy(np.array([2**31]))


@pytest.mark.parametrize(
    "work",
    [
        *(lambda x: x.T * 2, lambda x: x.sum(0), lambda x: x.max(), lambda x: x[:, 3].sum()),
        *(lambda x: x @ x.T, lambda x: x.T @ x[:, :2], lambda x: x.reshape(3, 20, -1) @ x[:50, :3]),
    ],
)
def test_an_array_may_be_larger_than_a_binding(cramped, work):
    values = RNG.normal(size=(60, 50)).astype(np.float32)
    assert_same(work(cramped.from_numpy(values)), work(values))
