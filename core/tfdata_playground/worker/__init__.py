"""A worker process, and its answer to each kind of request."""
