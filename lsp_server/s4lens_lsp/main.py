"""The `s4lens-lsp` entry point."""

import argparse
import gc

from s4lens import __version__


def main() -> int:
    """Run the server over stdio. Return 0 if the client requested shutdown, else 1."""
    parser = argparse.ArgumentParser(
        prog="s4lens-lsp",
        description="The s4lens language server. An editor starts it and connects over stdio.",
    )
    parser.add_argument("--stdio", action="store_true", help="the default, and the only transport")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.parse_args()

    # The many lsprotocol classes are never freed, so exclude them from garbage collection.
    gc.disable()
    from s4lens_lsp.handlers import create_server

    server = create_server()
    gc.freeze()
    gc.enable()
    server.start_io()
    return 0 if server.is_shut_down else 1
