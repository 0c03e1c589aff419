"""Record a step's commands once, and submit them again without running the step's Python."""

from collections.abc import Callable
from typing import Any

from cnnlib.engines.webgpu.adapter import Copy
from cnnlib.engines.webgpu.array import DeviceArray, as_words
from cnnlib.engines.webgpu.device import Device, Recording
from cnnlib.engines.webgpu.fusion import blank, evaluate_pending


class Replay:
    """Record `work` at the first call. Each call is then one submission."""

    def __init__(self, device: Device, work: Callable[[], Any]) -> None:
        self.device, self.work = device, work
        self.recording: Recording | None = None

    def __call__(self) -> Any:
        device = self.device
        if device.pending:
            evaluate_pending(device)  # They may read what the work changes.
        device.submit()
        if self.recording is None:
            self.recording = self.record()
        else:
            for storage, make in self.recording.feeds:
                device.adapter.write(storage.block.buffer, as_words(make(), storage.packed))
        for storage, formula in self.formulas:
            storage.formula = formula
        device.queue = self.recording.commands.copy()
        # The result is copied, since the next replay writes to the same place.
        result, made = blank(device, self.result.shape, self.result.dtype), self.result.block
        device.queue.append(Copy(made.buffer, 0, result.block.buffer, 0, 4 * result.size))
        device.submit()
        return DeviceArray.of(result)

    def record(self) -> Recording:
        """Run the work's Python, noting each command and carrying out none."""
        device = self.device
        device.recording = recording = Recording()
        try:
            self.result = self.work().contiguous().evaluated()
        finally:
            device.recording = None
        # What is still a formula, such as a gradient, has new numbers after every replay.
        self.formulas = [(each, each.formula) for each in device.pending.values() if each.formula]
        device.pending.clear()
        return recording
