"""Proving what is wrong with a pipeline: a file for each rule, built on the engine's experiments."""
