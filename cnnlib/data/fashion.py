"""Fashion-MNIST: too large to ship, so it is downloaded once, or read from a folder."""

import hashlib
import os
from pathlib import Path

from cnnlib.arrays import Array, DataError
from cnnlib.data.dataset import Dataset
from cnnlib.data.idx import read_idx

VARIABLE = "CNNLIB_FASHION_MNIST"
ADDRESSES = (
    "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
    "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
)
CHECKSUMS = {
    "train-images-idx3-ubyte": (
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "2e487a6c89124f78f2d7521542223cafe96f7123c3ca13d447772ac6ecbb3012",
    ),
    "train-labels-idx1-ubyte": (
        "25c81989df183df01b3e8a0aad5dffbe",
        "657fbd221bfc9f4198cc14b5619cc33ec57c58dd0e47af4d99d6650759e869a7",
    ),
    "t10k-images-idx3-ubyte": (
        "bef4ecab320f06d8554ea6380940ec79",
        "c867c93ff95360594e8ec3287995350b824dd110b11595c0e13d5423f621867a",
    ),
    "t10k-labels-idx1-ubyte": (
        "bb300cfdad3c16e7a12a480ee83cd310",
        "3d0e6c6ea990b53b6f8f500a41cac93881d981b315f84578b7d915342ade01e9",
    ),
}
"""Each file's published MD5, and the SHA-256 of its numbers, which repacking does not change."""

CLASS_NAMES = (
    "T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
    "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot",
)  # fmt: skip


def fashion_mnist(folder: str | os.PathLike[str] | None = None) -> tuple[Dataset, Dataset]:
    """Return 60,000 training and 10,000 test pictures of clothes, each (1, 28, 28), light on dark.

    They are read from `folder`, or else from the one that the variable CNNLIB_FASHION_MNIST names.
    With neither, 30 MB is downloaded to the user's cache, once. By Han Xiao, Kashif Rasul and
    Roland Vollgraf of Zalando Research, under the MIT licence.
    """
    named = folder or os.environ.get(VARIABLE)
    home = Path(named).expanduser() if named else cache_folder()

    def numbers(name: str) -> Array:
        for path in (home / f"{name}.gz", home / name):
            if path.is_file():
                return read_checked(path, name)
        if named:
            raise DataError(f"{home} has no {name}, with or without .gz. {advice(home)}")
        return read_checked(download(name, home), name)

    def part(name: str) -> Dataset:
        images, labels = numbers(f"{name}-images-idx3-ubyte"), numbers(f"{name}-labels-idx1-ubyte")
        return Dataset.from_pixels(images[:, None], labels, CLASS_NAMES)

    return part("train"), part("t10k")


def cache_folder() -> Path:
    """Return where downloads are kept: on Linux, ~/.cache/cnnlib/fashion-mnist."""
    import pooch

    return Path(pooch.os_cache("cnnlib")) / "fashion-mnist"


def download(name: str, home: Path) -> Path:
    """Fetch one file. It gets its name only once it is whole and has the right checksum."""
    import pooch

    failures = []
    for address in ADDRESSES:
        try:
            file = f"{name}.gz"
            return Path(pooch.retrieve(address + file, f"md5:{CHECKSUMS[name][0]}", file, home))
        except OSError as error:
            failures.append(f"{address}: {error}")
        except ValueError:
            failures.append(f"{address}: what came has the wrong checksum.")
    raise DataError("\n".join([f"Cannot download Fashion-MNIST. {advice(home)}", *failures]))


def read_checked(path: Path, name: str) -> Array:
    """Read a file, and refuse any but the real one. MNIST's files have the very same names."""
    remedy = f"Replace it with {ADDRESSES[0]}{name}.gz"
    try:
        numbers = read_idx(path)
    except DataError as error:
        raise DataError(f"{error} {remedy}") from None
    if hashlib.sha256(numbers.data).hexdigest() != CHECKSUMS[name][1]:
        raise DataError(f"{path} is not Fashion-MNIST's: its checksum differs. {remedy}")
    return numbers


def advice(home: Path) -> str:
    """Say what to download and where to put it."""
    files = ", ".join(f"{name}.gz" for name in CHECKSUMS)
    return (
        f"Get {files} from {ADDRESSES[1]} or github.com/zalandoresearch/fashion-mnist, and put "
        f"them in {home}, or in any folder that you then name in the variable {VARIABLE}."
    )
