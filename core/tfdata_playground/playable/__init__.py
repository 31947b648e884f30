"""Pages that can be played with, and need no server: every state is computed when the file is made."""
