"""What can be seen of a pipeline. Each view is a folder, with its request, probe, verdict and figure."""
