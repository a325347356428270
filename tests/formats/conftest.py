import pytest

from nporacle.formats import read_circuit


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file with the given suffix."""

    def read_content(suffix, content, **options):
        path = tmp_path / f"sample{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_circuit(path, **options)

    return read_content
