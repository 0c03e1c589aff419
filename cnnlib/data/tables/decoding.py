"""From a file's bytes to its text."""

import re
from pathlib import Path

from cnnlib.arrays import DataError

# Unicode, and the code pages that tables are commonly saved in.
CODE_PAGES = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5", "koi8-r"]
CODE_PAGES += [f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)]


def decode(raw: bytes, path: Path, encoding: str | None) -> str:
    """Decode by the code page that is named, or else by one that clearly suits the words best."""
    from chardet import detect_all

    ask = "Name it, as in --encoding cp1252 (encoding= in Python), or save the table as CSV UTF-8."
    if encoding is None:
        # The detector knows prose, so it gets the words without the numbers, and each only once.
        lines = [line for line in raw.splitlines() if not line.isascii()]
        cells = dict.fromkeys(re.split(b'[\t,;"]', b",".join(lines[:2000])))
        words = b" ".join(cell for cell in cells if not cell.isascii())
        best, *others = detect_all(words, ignore_threshold=True, include_encodings=CODE_PAGES)
        close = [one["encoding"] for one in others if one["confidence"] > best["confidence"] / 1.5]
        close += [best["encoding"], *["cp1252"] * (best["confidence"] < 0.015)]  # The commonest.
        if len({words.decode(page or "ascii", "replace") for page in close}) > 1:
            raise DataError(f"{path} is not in UTF-8, and its code page cannot be told. {ask}")
        encoding = best["encoding"] or "utf-8"
    try:
        return raw.decode(encoding).removeprefix("\ufeff")
    except LookupError, UnicodeError:
        message = f"{path} cannot be read with {encoding!r} as its code page. {ask}"
        raise DataError(message) from None
