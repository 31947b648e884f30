"""The app's side of a job: requests, queues, the cache and worker processes. It never imports TensorFlow."""
