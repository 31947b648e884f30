"""The pipeline document and what is derived from it: edits, links, expressions and code."""
