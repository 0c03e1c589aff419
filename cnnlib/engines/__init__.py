"""Engines do a network's heavy arithmetic. Each is imported only when it is asked for."""

from importlib import import_module

from cnnlib.engines.base import Engine, Step

__all__ = ["ENGINES", "GPU_ENGINES", "Engine", "Step", "get_engine"]

ENGINES = {
    "python": ("cnnlib.engines.loops", "LoopEngine"),
    "numpy": ("cnnlib.engines.im2col", "Im2colEngine"),
    "numba": ("cnnlib.engines.compiled", "CompiledEngine"),
    "cupy": ("cnnlib.engines.cuda", "CupyEngine"),
    "cuda": ("cnnlib.engines.cuda", "CudaEngine"),
    "webgpu": ("cnnlib.engines.webgpu", "WebGpuEngine"),
}
GPU_ENGINES = ("cupy", "cuda", "webgpu")


def get_engine(engine: str | Engine) -> Engine:
    """Make the engine with this name. An engine of your own is returned as it is."""
    if isinstance(engine, Engine):
        return engine
    if engine not in ENGINES:
        raise ValueError(f"There is no engine {engine!r}. Choose from {', '.join(ENGINES)}.")
    module, name = ENGINES[engine]
    made: Engine = getattr(import_module(module), name)()
    return made
