"""From a target to its chain: running generated code and users' scripts."""
