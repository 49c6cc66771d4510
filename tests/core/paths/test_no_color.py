import os
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.core.reports.helpers import write_file

pty = pytest.importorskip("pty")


def read_terminal_output(arguments, no_color):
    controller, terminal = pty.openpty()
    command = [sys.executable, "-m", "s4lens", *arguments]
    environment = {**os.environ, "NO_COLOR": no_color}
    output = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        with open(controller, "rb", buffering=0) as stream, suppress(OSError):  # EIO at the end
            while chunk := stream.read(4096):
                output += chunk
    return output


@pytest.mark.parametrize(
    "arguments",
    [
        ["explain", "konv"],
        ["check"],
        ["check", "--preview", "--unsafe-fixes"],
        ["facts", "--db", "missing.db"],
        ["ingest", "missing.md"],
    ],
    ids=" ".join,
)
def test_no_color_removes_all_styles_in_terminal(arguments):
    write_file("z.abap", "SELECT kwert FROM konv WHERE knumv = @number INTO TABLE @DATA(rows).\n")
    assert b"\x1b[" in read_terminal_output(arguments, no_color="")
    output = read_terminal_output(arguments, no_color="1")
    assert output
    assert b"\x1b[" not in output
