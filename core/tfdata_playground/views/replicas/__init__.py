"""What each GPU of a cluster gets, and what a restart repeats."""
