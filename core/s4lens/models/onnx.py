"""ONNX Runtime sessions with telemetry disabled."""

import os
from pathlib import Path
from typing import Any

from s4lens.errors import ModelError


def open_session(model_path: Path) -> Any:
    """Load `model_path` into a thread-safe CPU session that runs on the calling thread only.

    Disable ONNX Runtime's telemetry for the process. Raise `ModelError` if loading fails.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at library initialization
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(str(model_path), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime errors have no more specific base class
        raise ModelError(f"Cannot load the model {model_path}: {error}") from error
