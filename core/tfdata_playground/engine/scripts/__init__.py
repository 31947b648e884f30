"""Running a user's script up to its first training step, without harm, and finding its data."""
