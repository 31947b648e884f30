"""With this folder on PYTHONPATH, each process on Linux has only what macOS and Windows both have."""

import os
import time

import psutil

TICK_SECONDS = 0.015625


def coarse(clock):
    return lambda: clock() // TICK_SECONDS * TICK_SECONDS


def denied(process):
    raise psutil.AccessDenied(process.pid)


del os.fork, os.sched_getaffinity, os.sched_setaffinity
time.time, time.monotonic, time.process_time = map(coarse, (time.time, time.monotonic, time.process_time))
psutil.Process.memory_full_info = denied
