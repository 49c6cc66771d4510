import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.lsp_server.editor_client import KONV_READ

NEOVIM_CONFIG_PATH = Path(__file__).parents[2] / "lsp_server" / "editors" / "neovim" / "s4lens.lua"
SCRIPT_PATH = Path(__file__).with_name("use_neovim.lua")


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not on PATH")
def test_bundled_config_works_in_neovim(tmp_path):
    (tmp_path / "s4lens.toml").touch()
    program_path = tmp_path / "#ns#zprice.prog.abap"
    program_path.write_bytes(f"* \f\nWRITE '😋é'. {KONV_READ}DATA kind TYPE vbtyp.\n".encode())
    xdg_variables = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("STATE", "CACHE", "DATA")}
    search_path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

    output = subprocess.run(
        [
            "nvim",
            "--headless",
            "--clean",
            "-n",
            "-l",
            SCRIPT_PATH,
            NEOVIM_CONFIG_PATH,
            program_path,
        ],
        env={**os.environ, **xdg_variables, "PATH": search_path},
        stdout=subprocess.PIPE,
        check=True,
        timeout=240,
    ).stdout

    result = json.loads(output)
    assert result["underlined"] == ["konv", "vbtyp"]
    assert "Reading KONV no longer works." in result["hover"]
    assert result["fixed"].lower() == "data kind type vbtypl."
    assert result["fixed_by_source_action"].lower() == "data other type vbtypl."
