"""What the server holds for one visitor, and how their gestures reach it."""
