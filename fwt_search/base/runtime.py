"""ONNX Runtime sessions on the CPU, which print and report nothing.

Only this module imports the runtime, and only to open a session: a re-scan loads its model and runs none.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from fwt_search.base.cache import CACHE_VARIABLE
from fwt_search.base.errors import ModelError

if TYPE_CHECKING:
    import onnxruntime

# Otherwise ONNX Runtime stores a device id and reports each session to Microsoft. It reads this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_FATAL_ONLY = 4
"""It would print each error as well as raise it."""

Session: TypeAlias = "onnxruntime.InferenceSession"


def open_session(graph: Path | bytes, *, as_stored: bool = False) -> Session:
    """A single-threaded session. Threads share one, each running its own photo, so no result depends on a batch.

    `as_stored` is for weights that are run once or twice: rearranging them would take longer than the runs.
    Such a session has threads of its own, so a forked child must `abandon` it.
    """
    import onnxruntime

    if isinstance(graph, Path) and str(graph).encode(errors="replace").decode() != str(graph):
        raise ModelError(f"the path {graph} is not UTF-8: set {CACHE_VARIABLE} to another folder")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(os.cpu_count() or 1, 2) if as_stored else 1
    options.log_severity_level = _FATAL_ONLY
    if as_stored:
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.disable_prepacking", "1")
    try:
        # The runtime's fallback prints on standard output, among the results.
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:  # Its errors share no narrower base.
        raise ModelError(f"ONNX Runtime cannot run the model ({' '.join(str(error).split())[:200]})") from error
