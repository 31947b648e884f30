"""Lessons are data files. This package reads them, and checks their claims by running their chains."""
