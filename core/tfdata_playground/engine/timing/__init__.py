"""Feeding a step against the clock: devices, steps, the stopwatch and the profiler."""
