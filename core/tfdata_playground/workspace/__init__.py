"""What a visitor has on screen, and the commands that change it. Nothing else does."""
