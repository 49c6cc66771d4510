from pathlib import PurePosixPath, PureWindowsPath

import pytest

from s4lens.store.connections import encode_uri_path


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (PurePosixPath("/data/ü #1?%.db"), "/data/%C3%BC%20%231%3F%25.db"),
        (PureWindowsPath(r"C:\My Data\graph.db"), "/C:/My%20Data/graph.db"),
        (PureWindowsPath(r"\\server\share\graph.db"), "//server/share/graph.db"),
        (PureWindowsPath(r"\\?\C:\graph.db"), "/C:/graph.db"),
        (PureWindowsPath(r"\\?\UNC\server\share\graph.db"), "//server/share/graph.db"),
    ],
)
def test_uri_path_is_percent_encoded_without_host(path, expected):
    assert encode_uri_path(path) == expected
