"""Which processes hold a file lock. The system is asked only by one who waits, so holding a lock costs nothing."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_LONGEST_COMMAND = 200


class Holder(NamedTuple):
    pid: int
    command: str
    is_stopped: bool

    def __str__(self) -> str:
        state = "stopped until you resume or end it" if self.is_stopped else "running"
        return f"process {self.pid} ({self.command}), which is {state}"


def holders_of(path: Path) -> list[Holder]:
    """Without those that cannot be seen from here, as in another container."""
    found = []
    for pid in sorted(_locking(path) if sys.platform == "linux" else _having_open(path)):
        with suppress(psutil.Error):
            process = psutil.Process(pid).as_dict(["cmdline", "name", "status"], ad_value="")
            command = " ".join(" ".join(process["cmdline"] or [process["name"]]).split())[:_LONGEST_COMMAND]
            found.append(Holder(pid, command, process["status"] in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)))
    return found


def _locking(path: Path) -> set[int]:
    with suppress(OSError):
        # The device is not compared: on Btrfs and overlays, the table has another number for it than `stat`.
        line = rf"(?m)^\d+: \w+ +\w+ +\w+ +([1-9]\d*) \w+:\w+:{path.stat().st_ino} "
        return set(map(int, re.findall(line, Path("/proc/locks").read_text())))
    return set()


def _having_open(path: Path) -> set[int]:
    """A lock's file is open only while it is held. Asking every program would take many seconds on Windows."""
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if "python" in process.name().lower() and any(Path(file.path) == path for file in process.open_files()):
                found.add(process.pid)
    return found
