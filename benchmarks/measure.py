"""Timing a job in a process of its own, so that peak memory is its own too."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time


def run(command, timeout=3600):
    """Returns the exit status (None on a timeout), standard output, seconds and peak megabytes.

    A child inherits its parent's peak memory, so a small process stands between.
    """
    return json.loads(subprocess.check_output([sys.executable, __file__, str(timeout), *map(str, command)]))


def _run(command, timeout):
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        timer = threading.Timer(timeout, process.kill)
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
        seconds = time.perf_counter() - started
        output.seek(max(output.seek(0, os.SEEK_END) - 10_000, 0))
        text = output.read().decode(errors="replace")
    return None if seconds >= timeout else status, text, seconds, usage.ru_maxrss / 1024


def figures(command, timeout):
    """The JSON that a job prints last, with its peak memory, or else why there is none."""
    if not shutil.which(command[0]):
        return {"state": "missing"}
    status, text, _, megabytes = run(command, timeout)
    if status != 0:
        return {"state": "timed out" if status is None else "missing" if os.WEXITSTATUS(status) == 3 else "failed"}
    return json.loads(text.strip().splitlines()[-1]) | {"peak_mb": megabytes}


def median_time(work, repeats):
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


if __name__ == "__main__":
    print(json.dumps(_run(sys.argv[2:], float(sys.argv[1]))))
