"""What `fit` asks of an engine whose work waits in a queue on another device."""

from abc import abstractmethod
from collections.abc import Callable

from cnnlib.arrays import Array
from cnnlib.engines.base import Engine


class QueuedEngine(Engine):
    """An engine whose calls return before the work is done. Reading a result waits for it all."""

    is_fast = True

    @abstractmethod
    def has_room_for(self, size: int) -> bool:
        """Say whether this many bytes can stay on the device, and leave plenty for training."""

    @abstractmethod
    def feed(self, make: Callable[[], Array]) -> Array:
        """Send `make()` to the device. In replayed work, it is made and sent anew each time."""

    def replayed(self, work: Callable[[], Array]) -> Callable[[], Array]:
        """Return a function that does what `work` does, perhaps without running its Python.

        So `work` must do the same operations on the same shapes each time, keep its state in
        arrays that it changes in place, read nothing back, and take all that varies from `feed`.
        """
        return work
