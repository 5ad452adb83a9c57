"""ONNX Runtime sessions that are right on every CPU, and silent.

Only this module imports the runtime, and only to open a session: a re-scan loads its model and runs none.
"""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from fwt_search.base.cache import CACHE_VARIABLE
from fwt_search.base.errors import ModelError

if TYPE_CHECKING:
    import onnxruntime

# Otherwise ONNX Runtime stores a device id and reports each session to Microsoft. It reads this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

PROVIDER_VARIABLE = "FWT_SEARCH_PROVIDER"
_CPU = "CPUExecutionProvider"
_FATAL_ONLY = 4
"""It would print each error as well as raise it."""

Session: TypeAlias = "onnxruntime.InferenceSession"


def open_session(graph: Path | bytes, *, as_stored: bool = False) -> Session:
    """A single-threaded session. Threads share one, each running its own photo, so no result depends on a batch.

    `as_stored` is for unsigned weights that are run once or twice: rearranging them would take longer than the runs.
    Such a session has threads of its own, so a forked child must `abandon` it.
    """
    import onnxruntime

    if isinstance(graph, Path) and str(graph).encode(errors="replace").decode() != str(graph):
        raise ModelError(f"the path {graph} is not UTF-8: set {CACHE_VARIABLE} to another folder")
    options, providers = _options(), _providers()
    if as_stored:
        options.intra_op_num_threads = min(os.cpu_count() or 1, 2)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.disable_prepacking", "1")
    elif _products_saturate():
        options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        # The runtime's fallback to another provider prints on standard output, among the results.
        return onnxruntime.InferenceSession(graph, options, providers=providers, enable_fallback=False)
    except Exception as error:  # Its errors share no narrower base.
        cause = " ".join(str(error).split())[:200]
        if providers != [_CPU]:
            raise ModelError(f"{providers[0]} cannot run the model ({cause}): unset {PROVIDER_VARIABLE}") from error
        raise ModelError(f"ONNX Runtime cannot run the model ({cause})") from error


def open_cpu_session(graph: Path) -> Session:
    """For the package's own small graphs, which would gain nothing from another provider."""
    import onnxruntime

    return onnxruntime.InferenceSession(graph.read_bytes(), _options(), providers=[_CPU])


def _options() -> "onnxruntime.SessionOptions":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    return options


def _providers() -> list[str]:
    import onnxruntime

    chosen = os.environ.get(PROVIDER_VARIABLE) or _CPU
    if chosen not in (available := onnxruntime.get_available_providers()):
        raise ModelError(f"{PROVIDER_VARIABLE} is {chosen!r}, but this ONNX Runtime has only {', '.join(available)}")
    return list(dict.fromkeys((chosen, _CPU)))


@cache
def _products_saturate() -> bool:
    """Whether 8-bit products overflow 16 bits here, as on x86 without VNNI.

    The runtime's remedy halves the speed even on CPUs that do not need it, so we try one product and see.
    """
    # The graph multiplies its input by 32 × 32 weights of 127; `scripts/build_default_model.py` writes it.
    session = open_cpu_session(Path(__file__).parents[1] / "data" / "saturation.onnx")
    (product,) = session.run(None, {"levels": np.full((8, 32), 255, np.uint8)})
    return bool((product != 255 * 127 * 32).any())
