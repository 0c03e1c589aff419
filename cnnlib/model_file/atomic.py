"""Replace a file in one step, so that it is always the old one or the new one, whole."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from cnnlib.model_file.container import KEY, MOST_HEADER_BYTES
from cnnlib.model_file.errors import FilePath, ModelFileError, explained

MODEL, CHECKPOINT, ONNX = "a model", "a checkpoint", "an ONNX file"


def identify(path: Path) -> str | None:
    """Say which of our kinds of file this is, by its contents. A damaged one still counts."""
    with open(path, "rb") as file:
        start = file.read(8)
        header = file.read(min(int.from_bytes(start, "little"), MOST_HEADER_BYTES))
    if re.match(rb'\{\s*"__metadata__":\s*\{\s*"%s"' % KEY.encode(), header):
        return CHECKPOINT if b'"history/loss":' in header else MODEL
    # ONNX is a protocol buffer, which opens with its version and then its producer's name.
    return ONNX if re.match(rb"(?s)\x08[\x03-\x1f]\x12.[ -~]", start) else None


def check_writable(path: FilePath, kind: str = MODEL) -> None:
    """Refuse a destination that could not be saved to, or that holds another kind of file."""
    with explained("save", path):
        if not os.path.basename(path):
            raise ModelFileError("it needs a file's name, such as model.safetensors.")
        try:
            target = Path(os.path.realpath(path))
            if not target.parent.is_dir():
                raise ModelFileError(f"there is no folder {target.parent}. Make it first.")
            with suppress(FileNotFoundError):
                target.stat()  # fails on a name that is too long, or a loop of links
                if target.is_dir():
                    raise ModelFileError("it is a folder. Name a file inside it.")
                if not target.is_file():
                    raise ModelFileError("it is not an ordinary file.")
                if not os.access(target, os.W_OK):
                    raise ModelFileError("it is read-only.")
                if target.stat().st_size and (found := identify(target)) != kind:
                    raise ModelFileError(
                        f"that would write over {found or 'a file'}, which is not {kind}. "
                        "Choose another name."
                    )
            # Permissions do not tell the whole story, so try it.
            with tempfile.TemporaryDirectory(dir=target.parent) as folder:
                Path(folder, target.name).touch()
        except ModelFileError:
            raise
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise ModelFileError(f"that file cannot be made ({cause}).") from None


def write_atomically(path: FilePath, data: bytes, kind: str) -> None:
    """Write a file beside `path`, and give it that name only when it is safely on the disk.

    A file that is replaced keeps its permissions, and a link to it stays a link.
    """
    check_writable(path, kind)
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".cnnlib-{os.urandom(6).hex()}.partial")
    try:
        with open(partial, "xb") as file:
            with suppress(OSError):  # there is no old file, or this disk keeps no permissions
                shutil.copymode(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)
