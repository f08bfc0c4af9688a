"""Timing a job in a process of its own, so that peak memory is its own too."""

import json
import os
import statistics
import subprocess
import tempfile
import threading
import time


def run(command, timeout=3600):
    """Returns the exit status (None on a timeout), standard output, seconds and peak megabytes."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=subprocess.DEVNULL)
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
    try:
        status, text, _, megabytes = run(command, timeout)
    except FileNotFoundError:
        return {"state": "missing"}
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
