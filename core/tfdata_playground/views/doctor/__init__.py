"""Doctor: what is wrong with a pipeline, and what that costs."""
