"""An array on the device that answers to NumPy's operators and functions, so layers run on it."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin

from cnnlib.arrays import Array
from cnnlib.engines.webgpu.device import THREADS, Device
from cnnlib.engines.webgpu.fusion import Address, Storage, View, assign, blank, fuse, store
from cnnlib.shapes import Shape

ELEMENTWISE = {
    "add": "$0 + $1",
    "subtract": "$0 - $1",
    "multiply": "$0 * $1",
    "divide": "$0 / $1",
    "negative": "-$0",
    "positive": "$0",
    "absolute": "abs($0)",
    "sign": "sign($0)",
    "square": "$0 * $0",
    "sqrt": "sqrt($0)",
    "reciprocal": "1 / $0",
    "exp": "exp($0)",
    "log": "log($0)",
    "tanh": "safe_tanh($0)",
    "sin": "sin($0)",
    "cos": "cos($0)",
    "power": "power_T($0, $1)",
    "log1p": "log1p($0)",
    "expm1": "expm1($0)",
    "logaddexp": "logaddexp($0, $1)",
    "floor": "floor(f32($0))",
    "ceil": "ceil(f32($0))",
    "rint": "round($0)",
    "floor_divide": "floor_divide_T($0, $1)",
    "remainder": "$0 - $1 * floor_divide_T($0, $1)",
    "maximum": "maximum_T($0, $1)",
    "minimum": "-maximum_T(-$0, -$1)",
    "less": "$0 < $1",
    "less_equal": "$0 <= $1",
    "equal": "$0 == $1",
    "greater": "$0 > $1",
    "greater_equal": "$0 >= $1",
    "not_equal": "$0 != $1",
    "isnan": "is_nan(f32($0))",
    "isfinite": "is_finite(f32($0))",
    "isinf": "!is_finite(f32($0)) && !is_nan(f32($0))",
    "logical_not": "$0 == 0",
    "logical_and": "$0 != 0 && $1 != 0",
    "logical_or": "$0 != 0 || $1 != 0",
    "bitwise_and": "$0 & $1",
    "bitwise_or": "$0 | $1",
    "bitwise_xor": "$0 ^ $1",
    "invert": "~$0",
}
"""NumPy's ufuncs in WGSL. T stands for the arguments' type, and common.wgsl has the helpers."""
FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}
"""What stands in for each NumPy function. functions.py fills it."""
CREATORS = (np.arange, np.array, np.asarray, np.eye, np.tri, np.zeros, np.ones, np.empty, np.full)
MOST_PARTS = 128
"""The most partial sums that one thread adds up."""


def unsupported(what: str) -> TypeError:
    """Make the error for an operation that has no shader."""
    return TypeError(
        f"The webgpu engine's arrays do not have {what}. Build it from the operations in "
        'docs/webgpu.md, write a Kernel for it, or choose engine="numpy".'
    )


def narrowed(dtype: Any) -> np.dtype[Any]:
    """Return the type that the device holds for this one. All its floats are float32."""
    wanted: np.dtype[Any] = np.dtype(dtype)
    if wanted.kind not in "biuf":
        raise unsupported(f"the type {wanted}")
    return np.dtype(np.float32) if wanted.kind == "f" else wanted


def as_words(array: Array, packed: bool = False) -> Array:
    """Lay a NumPy array out flat in 32-bit words, with bytes four to a word if `packed`."""
    if packed:
        return np.pad(array.ravel(), (0, -array.size % 4)).view(np.int32)
    words = array.astype(np.float32 if array.dtype.kind == "f" else np.int32).ravel()
    if array.dtype.kind != "f" and (words != array.ravel()).any():
        raise OverflowError("The webgpu engine's whole numbers have 32 bits, and these need more.")
    return words


def upload(device: Device, values: Any) -> DeviceArray:
    """Send numbers to the device, unless they are there."""
    if isinstance(values, DeviceArray):
        if values.storage.device is not device:
            raise ValueError("These arrays are on two engines. Move one with to_numpy, from_numpy.")
        return values
    array = np.asarray(values)
    storage = Storage(device, array.shape, narrowed(array.dtype))
    storage.packed = array.dtype == np.uint8 and array.size <= 4 * device.most_words
    storage.block = device.upload(as_words(array, storage.packed))
    return DeviceArray(storage, array.shape)


def formula(
    device: Device, shape: Shape, dtype: Any, text: str, *arguments: Any, has_loop: bool = False
) -> DeviceArray:
    """Make an array whose numbers are given by a WGSL expression."""
    storage = Storage(device, shape, narrowed(dtype))
    if storage.dtype.kind == "b":
        text = f"bool({text})"
    elif storage.dtype.itemsize < 4:  # Small whole numbers wrap round, as in NumPy.
        kind = "u32" if storage.dtype.kind == "u" else "i32"
        text = f"extractBits({kind}(i32({text})), 0u, {8 * storage.dtype.itemsize}u)"
    storage.define(f"{storage.type}({text})", arguments, has_loop)
    return DeviceArray(storage, shape)


def elementwise(text: str, inputs: Sequence[Any], types: Sequence[Any], result: Any) -> DeviceArray:
    """Apply an expression to arrays and numbers, which are broadcast, and cast to `types`."""
    device = next(each for each in inputs if isinstance(each, DeviceArray)).storage.device
    arguments: list[Any] = []
    for position, (value, dtype) in enumerate(zip(inputs, types)):
        if isinstance(value, DeviceArray) or np.ndim(value):
            arguments.append(upload(device, value))
        else:
            arguments.append(as_words(np.asarray(value).astype(dtype))[0])
        is_float = np.dtype(dtype).kind == "f"
        text = text.replace(f"${position}", f"{'f32' if is_float else 'i32'}(${position})")
        text = text.replace("_T(", "_f32(" if is_float else "_i32(")
    shape = np.broadcast_shapes(*(each.shape for each in arguments))
    return formula(device, shape, result, text, *arguments)


def sum_of_parts(parts: DeviceArray) -> DeviceArray:
    """Add up a contiguous array along its first axis, within whichever shader reads the result."""
    if len(parts) > MOST_PARTS:
        return parts.sum(axis=0)
    storage, shape = parts.storage, parts.shape[1:]
    if len(parts) == 1:
        storage.shape = shape
        return DeviceArray(storage, shape)
    arguments = Address(View(storage, shape)), parts.steps[0], len(parts)
    return formula(
        storage.device, shape, parts.dtype, "$0_sum(#0, $1, $2)", *arguments, has_loop=True
    )


class DeviceArray(View, NDArrayOperatorsMixin):
    """Like a NumPy array, but its work is queued. Reading a number waits for the queue."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.storage.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[DeviceArray]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype})"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"DeviceArray has no attribute {name!r}.")
        if (function := getattr(np, name, None)) in FUNCTIONS:
            return functools.partial(FUNCTIONS[function], self)
        raise AttributeError(*unsupported(f".{name}").args)

    # Reading back

    def get(self) -> Array:
        """Wait for the numbers, and copy them into a NumPy array."""
        whole = self.contiguous()
        data = self.storage.device.read(whole.block)
        words = np.frombuffer(data, np.float32 if self.dtype.kind == "f" else np.int32, self.size)
        return words.astype(self.dtype).reshape(self.shape)

    def item(self) -> Any:
        return self.get().item()

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __bool__(self) -> bool:
        return bool(self.get())

    def __array__(self, *_: Any, **__: Any) -> Array:
        raise TypeError(
            "This array is on the device, and NumPy's are not. Fetch it with engine.to_numpy, or "
            "make the other array there, with engine.xp.zeros or np.zeros_like."
        )

    # NumPy's two hooks

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> Any:
        scratch, name = next(self.storage.device.serials), ufunc.__name__
        dtype = options.pop("dtype", None)
        if method != "__call__" or options or not (name in ELEMENTWISE or ufunc in FUNCTIONS):
            how = "".join(
                [f".{method}"] * (method != "__call__") + [f" with {o}=" for o in options]
            )
            raise unsupported(f"np.{name}{how}")
        if out and not isinstance(out[0], DeviceArray):
            self.__array__()
        if ufunc in FUNCTIONS:
            result = FUNCTIONS[ufunc](*inputs)
        else:
            if name == "invert" and self.dtype.kind == "b":
                name = "logical_not"
            *types, made = ufunc.resolve_dtypes((*map(type_of, inputs), None))
            if dtype is not None:
                types, made = [dtype] * len(types), dtype
            result = elementwise(ELEMENTWISE[name], inputs, types, made)
        if out is None:
            return result
        if not np.can_cast(result.dtype, out[0].dtype, "same_kind"):
            raise TypeError(f"np.{name} makes {result.dtype}, which {out[0].dtype} cannot hold.")
        assign([out[0]], [out[0].accept(result)], scratch)
        return out[0]

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function in CREATORS:  # called with like=self
            return upload(self.storage.device, function(*arguments, **options))
        if function not in FUNCTIONS:
            raise unsupported(f"np.{function.__name__}")
        return FUNCTIONS[function](*arguments, **options)

    # Copies

    def astype(self, dtype: Any, order: str = "K", copy: bool = True) -> DeviceArray:
        if not copy and narrowed(dtype) == self.dtype:
            return self
        return formula(self.storage.device, self.shape, dtype, "$0", self)

    def copy(self, order: str = "C") -> DeviceArray:
        return self.astype(self.dtype)

    def flatten(self) -> DeviceArray:
        return self.copy().reshape(-1)

    def contiguous(self) -> DeviceArray:
        """Return the array with a block to itself, a word to a number, copying it if need be."""
        fills = self.is_contiguous and self.size == math.prod(self.storage.shape)
        if fills and not self.storage.packed:
            return self
        result = blank(self.storage.device, self.shape, self.dtype)
        store([result], [self])
        return DeviceArray.of(result)

    def accept(self, values: Any) -> DeviceArray:
        """Check that values can be written to this array, and give them its type."""
        device = self.storage.device
        if not (isinstance(values, DeviceArray) or np.ndim(values)):
            return formula(device, (), self.dtype, "$0", as_words(np.array(values, self.dtype))[0])
        array = upload(device, values)
        while array.ndim > self.ndim and len(array) == 1:
            array = array[0]
        if array.shape != self.shape and np.broadcast_shapes(array.shape, self.shape) != self.shape:
            raise ValueError(f"An array shaped {array.shape} does not fit one of {self.shape}.")
        return array.astype(self.dtype, copy=False)

    # Views

    def reshape(self, *lengths: Any) -> DeviceArray:
        shape = np.empty(self.shape, []).reshape(*lengths).shape  # an array of no bytes
        if self.is_contiguous:
            return DeviceArray(self.storage, shape, None, self.offset)
        if [n for n in shape if n != 1] != [n for n in self.shape if n != 1]:
            return self.contiguous().reshape(shape)
        steps = (step for step, length in zip(self.steps, self.shape) if length != 1)
        kept = tuple(0 if length == 1 else next(steps) for length in shape)
        return DeviceArray(self.storage, shape, kept, self.offset)

    def transpose(self, *axes: Any) -> DeviceArray:
        order = axes[0] if len(axes) == 1 else axes or None
        order = range(self.ndim)[::-1] if order is None else normalize_axis_tuple(order, self.ndim)
        if len(order) != self.ndim:
            raise ValueError(f"The axes {order} do not match an array shaped {self.shape}.")
        shape, steps = (tuple(each[axis] for axis in order) for each in (self.shape, self.steps))
        return DeviceArray(self.storage, shape, steps, self.offset)

    @property
    def T(self) -> DeviceArray:
        return self.transpose()

    def __getitem__(self, key: Any) -> DeviceArray:
        if isinstance(key, DeviceArray | np.ndarray | list) and np.ndim(key):
            return self.take(key, axis=0)
        return self._view(key)

    def __setitem__(self, key: Any, values: Any) -> None:
        is_mask = isinstance(key, DeviceArray | np.ndarray) and key.dtype == bool
        if is_mask and key.shape == self.shape and not np.ndim(values):
            key, values = ..., np.where(key, self.accept(values), self)
        target = self._view(key)
        if isinstance(values, View) and vars(values) == vars(target):
            return  # Python ends `array[key] += 1` by writing the view back over itself.
        assign([target], [target.accept(values)])

    def _view(self, key: Any) -> DeviceArray:
        keys = list(key) if isinstance(key, tuple) else [key]
        for each in keys:
            if isinstance(each, bool) or not isinstance(each, BASIC_INDEX):
                raise unsupported("arrays as indices, but in array[rows] and array[mask] = 0")
        shape = np.empty(self.shape, [])[key].shape  # NumPy checks the key
        spare = self.ndim - sum(each is not None and each is not ... for each in keys)
        at = keys.index(...) if ... in keys else len(keys)
        keys[at : at + 1] = [slice(None)] * spare
        axes, offset, steps = zip(self.shape, self.steps), self.offset, []
        for each in keys:
            length, step = (1, 0) if each is None else next(axes)
            chosen = range(length)[slice(None) if each is None else each]
            if isinstance(chosen, range):
                steps.append(step * chosen.step)
            offset += step * (chosen.start if isinstance(chosen, range) else chosen)
        return DeviceArray(self.storage, shape, tuple(steps), offset)

    def take(self, indices: Any, axis: int | None = None) -> DeviceArray:
        """Gather along an axis. Indices that are already on the device are only clamped."""
        if axis is None:
            return self.reshape(-1).take(indices, 0)
        device, axis = self.storage.device, normalize_axis_index(axis, self.ndim)
        chosen = upload(device, indices)
        if chosen.dtype.kind not in "iu":
            raise unsupported("masks as indices; np.where(mask, a, b) keeps the shape")
        if chosen is not indices:
            np.empty(self.shape[axis], [])[indices]  # NumPy checks them
        if self.block.size > device.adapter.largest_binding:
            raise unsupported(f"a gather from over {device.adapter.largest_binding:,} bytes")
        shape = (*self.shape[:axis], *chosen.shape, *self.shape[axis + 1 :])
        steps = (*self.steps[:axis], *[0] * chosen.ndim, *self.steps[axis + 1 :])
        rows = chosen.reshape(chosen.shape + (1,) * (self.ndim - axis - 1))
        first = Address(View(self.storage, shape, steps, self.offset))
        text = "$0_at(#0 + checked_index($1, $2) * $3)"
        return formula(
            device, shape, self.dtype, text, first, rows, self.shape[axis], self.steps[axis]
        )

    # Reductions

    def reduce(self, name: str, axis: Any, keepdims: bool) -> DeviceArray:
        """Combine the numbers along some axes by "add", "maximum" or "minimum"."""
        axes = normalize_axis_tuple(range(self.ndim) if axis is None else axis, self.ndim)
        kept = [axis for axis in range(self.ndim) if axis not in axes]
        ones = tuple(1 if axis in axes else length for axis, length in enumerate(self.shape))
        shape = ones if keepdims else tuple(self.shape[axis] for axis in kept)
        count, length = math.prod(shape), math.prod(self.shape[axis] for axis in axes)
        device, is_sum = self.storage.device, name == "add"
        if not (length or is_sum):
            raise ValueError(f"An empty array has no {name}.")
        if self.size > device.most_words:
            split = next(axis for axis, length in enumerate(self.shape) if length > 1)
            halves = [
                half.reduce(name, axes, True) for half in FUNCTIONS[np.array_split](self, 2, split)
            ]
            both = getattr(np, name)(*halves) if split in axes else np.concatenate(halves, split)
            return cast(DeviceArray, both).reshape(shape)

        # Some lanes of a workgroup share each result, and a long one is cut into parts as well.
        lanes = 1 if length <= 32 else 32 if length <= 1024 else THREADS
        parts = max(1, min(length // (8 * lanes), 1024 // max(count, 1), 32), length // 2**20)
        dtype = np.dtype(np.int64) if is_sum and self.dtype.kind != "f" else self.dtype
        result = DeviceArray.of(blank(device, (parts, *shape), dtype))
        anchor = View(result.storage, ())  # The shader finds its own place in the result.
        fusion = fuse(self.shape, [anchor], [self])
        if not fusion.windows(self.shape, fusion.leaves):
            return self.copy().contiguous().evaluated().reduce(name, axes, keepdims)
        combine = ELEMENTWISE[name].replace("_T", f"_{self.storage.type}")
        fusion.launch(
            "reduce",
            self.shape,
            list(fusion.leaves),
            {"i": kept, "j": sorted(axes)} if self.size else {},
            count * parts * lanes,
            {"count": count, "length": length, "parts": parts},
            T=self.storage.type,
            value=fusion.values[0],
            lanes=lanes,
            start="0" if is_sum else "value(i, 0u)",
            combine=combine.replace("$0", "a").replace("$1", "b"),
        )
        return sum_of_parts(result) if is_sum or parts == 1 else result.reduce(name, 0, False)

    def evaluated(self) -> DeviceArray:
        """Work out the array's formula now, and return the array."""
        self.storage.evaluate()
        return self

    def sum(self, axis: Any = None, *, keepdims: bool = False) -> DeviceArray:
        return self.reduce("add", axis, keepdims)


BASIC_INDEX = int | np.integer | slice | type(None) | type(...)


def type_of(value: Any) -> Any:
    """Return what NumPy promotes a value by: its dtype, or for a plain number, its class."""
    if type(value) in (int, float):
        return type(value)
    return value.dtype if isinstance(value, DeviceArray) else np.asarray(value).dtype
