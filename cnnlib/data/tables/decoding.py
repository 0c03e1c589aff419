"""From a file's bytes to its text."""

from pathlib import Path

from cnnlib.arrays import DataError

# Unicode, and the code pages that Excel saves a CSV file in.
CODE_PAGES = ["utf_8", "utf_16", *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949))]


def decode(raw: bytes, path: Path, encoding: str | None) -> str:
    """Decode by the code page that is named, or else by one that clearly suits the bytes best."""
    from charset_normalizer import from_bytes

    ask = "Name it, as in --encoding cp1252 (encoding= in Python), or save the table as CSV UTF-8."
    if encoding is None:
        pages = list(from_bytes(raw, cp_isolation=[*CODE_PAGES, "gb18030", "big5"], threshold=10))
        found = [
            page for page in pages if page.bom or "utf_8" in page.could_be_from_charset
        ] or pages
        if not found or any(
            other.chaos < found[0].chaos + 0.05 and other.coherence > found[0].coherence - 0.3
            for other in found[1:]
        ):
            raise DataError(f"{path} is not in UTF-8, and its code page cannot be told. {ask}")
        return str(found[0])
    try:
        return raw.decode(encoding).removeprefix("\ufeff")
    except LookupError, UnicodeError:
        raise DataError(
            f"{path} cannot be read with {encoding!r} as its code page. {ask}"
        ) from None
