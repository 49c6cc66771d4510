"""The impact report as a self-contained HTML page that runs only its embedded script."""

from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from s4lens.domain.impact import AtcExport, Impact
from s4lens.files.output import open_output
from s4lens.reports.json import encode_json
from s4lens.reports.page_data import build_page_data
from s4lens.reports.portable import remove_absolute_paths

_SCRIPT_NAMES = ("model", "widgets", "overview", "graph", "topics", "objects", "lists", "main")


def write_page(path: Path, impact: Impact, atc_export: AtcExport | None = None) -> None:
    """Write the report for `impact` and the optional `atc_export` atomically to `path`.

    Raise `InputError` if that would overwrite a database or a settings file.
    """
    impact, atc_export = remove_absolute_paths(impact), remove_absolute_paths(atc_export)
    script = "\n".join(_read_asset(f"{name}.js") for name in _SCRIPT_NAMES)
    page_html = Template(_read_asset("page.html")).substitute(
        project=escape(impact.project),
        style=_read_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=encode_json(build_page_data(impact, atc_export)).replace("<", "\\u003c"),
    )
    with open_output(path) as stream:
        stream.write(page_html.encode(errors="replace"))


def _read_asset(name: str) -> str:
    return files("s4lens.reports").joinpath("assets", name).read_text(encoding="utf-8")
