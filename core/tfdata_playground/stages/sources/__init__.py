"""The stages that a chain starts with."""

from tfdata_playground.stages.sources import built_in, folders, annotated, files, tables, numpy_files  # noqa: F401, I001 (the menu's order)
