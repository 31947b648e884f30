"""Timeline: a real run against a training step."""
