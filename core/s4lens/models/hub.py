"""Configuration of `huggingface_hub`, which sentence-transformers and Docling also use."""

import os
from typing import TYPE_CHECKING

from s4lens.network import create_ssl_context, get_proxy_bypass_mounts
from s4lens.settings import Settings

if TYPE_CHECKING:
    import httpx2

# `select` and `poll` overflow above 2**31 milliseconds, about 25 days.
MAX_TIMEOUT_SECONDS = 24 * 60 * 60


def configure_hub(settings: Settings) -> None:
    """Configure the hub's global HTTP client with the TLS trust of `settings`.

    The client observes the system's proxy exceptions and caps timeouts at `MAX_TIMEOUT_SECONDS`.
    Also disable telemetry and Xet transfers, unless their environment variables are already set.
    """
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import httpx2
    from huggingface_hub import constants, set_client_factory
    from huggingface_hub.utils._http import hf_request_event_hook

    # hf_xet has its own TLS implementation, which does not use `ssl_context`.
    if "HF_HUB_DISABLE_XET" not in os.environ:
        constants.HF_HUB_DISABLE_XET = True
    ssl_context = create_ssl_context(settings)
    set_client_factory(
        lambda: httpx2.Client(
            verify=ssl_context,
            mounts=get_proxy_bypass_mounts(constants.ENDPOINT),
            # hf_request_event_hook enforces HF_HUB_OFFLINE.
            event_hooks={"request": [hf_request_event_hook, _clamp_timeouts]},
            follow_redirects=True,
            timeout=None,
        )
    )


def _clamp_timeouts(request: httpx2.Request) -> None:
    """Limit the timeouts of `request`, which come from the `HF_HUB_*_TIMEOUT` variables."""
    request.extensions["timeout"] = {
        phase: timeout and min(timeout, MAX_TIMEOUT_SECONDS)
        for phase, timeout in request.extensions.get("timeout", {}).items()
    }
