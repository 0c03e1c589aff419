"""NumPy's functions for arrays on the device, each made of the few that have shaders."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from cnnlib.engines.webgpu.array import (
    FUNCTIONS,
    DeviceArray,
    as_words,
    elementwise,
    formula,
    narrowed,
    unsupported,
    upload,
)
from cnnlib.engines.webgpu.device import Device
from cnnlib.engines.webgpu.fusion import blank
from cnnlib.engines.webgpu.products import matmul


def stands_for(*originals: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Register a stand-in, which refuses any option of the original that it lacks."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        known = inspect.signature(function).parameters

        def checked(*arguments: Any, **options: Any) -> Any:
            if unknown := options.keys() - known:
                raise unsupported(f"np.{originals[0].__name__} with {min(unknown)}=")
            return function(*arguments, **options)

        FUNCTIONS.update(dict.fromkeys(originals, checked))
        return function

    return register


class Namespace:
    """The engine's `xp`: NumPy, except that new arrays are made on the device."""

    def __init__(self, device: Device) -> None:
        self.device = device

    def empty(self, shape: Any, dtype: Any = np.float32) -> DeviceArray:
        return DeviceArray.of(blank(self.device, np.empty(shape, []).shape, narrowed(dtype)))

    def full(self, shape: Any, fill_value: float, dtype: Any = None) -> DeviceArray:
        value = np.array(fill_value, dtype)
        return formula(
            self.device, np.empty(shape, []).shape, value.dtype, "$0", as_words(value)[0]
        )

    def zeros(self, shape: Any, dtype: Any = np.float32) -> DeviceArray:
        return self.full(shape, 0, dtype)

    def ones(self, shape: Any, dtype: Any = np.float32) -> DeviceArray:
        return self.full(shape, 1, dtype)

    def asarray(self, values: Any, dtype: Any = None) -> DeviceArray:
        array = upload(self.device, values)
        return array.astype(dtype or array.dtype, copy=False)

    def __getattr__(self, name: str) -> Any:
        if name in ("arange", "array", "eye", "linspace", "tri"):
            return lambda *given, **named: self.asarray(getattr(np, name)(*given, **named))
        return getattr(np, name)


def xp(*arrays: Any) -> Namespace:
    """Return the namespace of the device that some of these arrays are on."""
    return Namespace(next(each for each in arrays if isinstance(each, DeviceArray)).storage.device)


@stands_for(np.full_like)
def full_like(
    a: Any, fill_value: float, dtype: Any = None, order: str = "K", shape: Any = None
) -> Any:
    return xp(a).full(a.shape if shape is None else shape, fill_value, dtype or a.dtype)


@stands_for(np.where)
def where(condition: Any, x: Any, y: Any) -> Any:
    dtype = np.result_type(*(getattr(each, "dtype", each) for each in (x, y)))
    return elementwise("select($2, $1, $0 != 0)", [condition, x, y], [float, dtype, dtype], dtype)


@stands_for(np.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    min, max = a_min if min is None else min, a_max if max is None else max
    raised = a.copy() if min is None else np.maximum(a, min)
    return raised if max is None else np.minimum(raised, max)


@stands_for(np.dot)
def dot(a: Any, b: Any) -> Any:
    if np.ndim(b) > 2:
        raise unsupported("np.dot with a stack of matrices on the right")
    return a @ b if np.ndim(a) and np.ndim(b) else a * b


@stands_for(np.mean)
def mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    total = a.astype(np.float32, copy=False).sum(axis, keepdims=keepdims)
    return total / (a.size // max(total.size, 1))


@stands_for(np.var)
def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    total = np.square(a - mean(a, axis, keepdims=True)).sum(axis, keepdims=keepdims)
    return total / (a.size // max(total.size, 1) - ddof)


@stands_for(np.std)
def std(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(var(a, axis, ddof=ddof, keepdims=keepdims))


def extreme(name: str, dtype: Any, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return a.astype(dtype or a.dtype, copy=False).reduce(name, axis, keepdims)


def place_of(name: str, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """Find the first place that holds the maximum or the minimum, or NaN."""
    if axis is None:
        return place_of(name, a.reshape(-1), 0).reshape((1,) * a.ndim * keepdims)
    axis = normalize_axis_index(axis, a.ndim)
    places = xp(a).arange(a.shape[axis]).reshape(-1, *[1] * (a.ndim - axis - 1))
    found = (a == a.reduce(name, axis, True)) | np.isnan(a)
    return where(found, places, len(places)).reduce("minimum", axis, keepdims)


@stands_for(np.concatenate)
def concatenate(arrays: Sequence[Any], axis: int = 0) -> Any:
    shape = np.concatenate([np.empty(each.shape, []) for each in arrays], axis).shape
    result = xp(*arrays).empty(shape, np.result_type(*(each.dtype for each in arrays)))
    before, start = (slice(None),) * normalize_axis_index(axis, len(shape)), 0
    for array in arrays:
        result[*before, start : start + array.shape[axis]] = array
        start += array.shape[axis]
    return result


@stands_for(np.stack)
def stack(arrays: Sequence[Any], axis: int = 0) -> Any:
    return concatenate([np.expand_dims(each, axis) for each in arrays], axis)


def split(function: Any, a: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    pieces = function(np.empty(a.shape[axis], []), indices_or_sections)
    before, ends = (slice(None),) * (axis % a.ndim), np.cumsum([len(each) for each in pieces])
    return [a[*before, end - len(piece) : end] for piece, end in zip(pieces, ends)]


@stands_for(np.pad)
def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: float = 0) -> Any:
    if mode != "constant":
        raise unsupported(f"np.pad with mode={mode!r}")
    widths = np.broadcast_to(pad_width, (array.ndim, 2))
    result = full_like(array, constant_values, shape=tuple(widths.sum(axis=1) + array.shape))
    result[*(slice(first, first + n) for (first, _), n in zip(widths, array.shape))] = array
    return result


@stands_for(np.broadcast_to)
def broadcast_to(array: Any, shape: Any) -> Any:
    shape = np.broadcast_to(np.empty(array.shape, []), shape).shape
    return DeviceArray(array.storage, shape, array.steps_over(shape), array.offset)


@stands_for(np.repeat)
def repeat(a: Any, repeats: int, axis: int | None = None) -> Any:
    return a.take(np.repeat(np.arange(a.size if axis is None else a.shape[axis]), repeats), axis)


@stands_for(np.flip)
def flip(m: Any, axis: Any = None) -> Any:
    axes = normalize_axis_tuple(range(m.ndim) if axis is None else axis, m.ndim)
    return m[*(slice(None, None, -1 if each in axes else 1) for each in range(m.ndim))]


def reordered(function: Any, a: Any, *arguments: Any, **options: Any) -> Any:
    """Move axes as a NumPy function does, on an array whose lengths are its axes' numbers."""
    return a.transpose(function(np.empty(range(a.ndim)), *arguments, **options).shape)


def reshaped(function: Any, a: Any, *arguments: Any, **options: Any) -> Any:
    """Give an array the shape that a NumPy function would."""
    return a.reshape(function(np.empty(a.shape, []), *arguments, **options).shape)


stands_for(np.max, np.amax)(partial(extreme, "maximum", None))
stands_for(np.min, np.amin)(partial(extreme, "minimum", None))
stands_for(np.any)(partial(extreme, "maximum", bool))
stands_for(np.all)(partial(extreme, "minimum", bool))
stands_for(np.argmax)(partial(place_of, "maximum"))
stands_for(np.argmin)(partial(place_of, "minimum"))
stands_for(np.zeros_like, np.empty_like)(
    lambda a, dtype=None, order="K", shape=None: full_like(a, 0, dtype, shape=shape)
)
stands_for(np.ones_like)(
    lambda a, dtype=None, order="K", shape=None: full_like(a, 1, dtype, shape=shape)
)
stands_for(np.matmul)(lambda left, right: matmul(*map(xp(left, right).asarray, (left, right))))
for name in ("sum", "take", "copy"):
    stands_for(getattr(np, name))(getattr(DeviceArray, name))
FUNCTIONS |= {each: partial(reordered, each) for each in (np.transpose, np.swapaxes, np.moveaxis)}
FUNCTIONS |= {each: partial(split, each) for each in (np.split, np.array_split)}
FUNCTIONS |= {each: partial(reshaped, each) for each in (np.expand_dims, np.squeeze)}
FUNCTIONS |= {np.reshape: DeviceArray.reshape, np.ravel: lambda a: a.reshape(-1)}
FUNCTIONS |= {np.shape: lambda a: a.shape, np.ndim: lambda a: a.ndim, np.size: lambda a: a.size}
FUNCTIONS[np.result_type] = lambda *all: np.result_type(
    *(a.dtype if isinstance(a, DeviceArray) else a for a in all)
)
