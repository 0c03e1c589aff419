import pytest


@pytest.fixture
def write(tmp_path):
    """Save text, or bytes, as a file, and return its path."""

    def save(content, encoding="utf-8", name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save
