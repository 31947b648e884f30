"""What the rules work out from measured values. Nothing here needs TensorFlow."""
