"""The parts that generated code is written with: literals, expressions, functions and the module."""
