"""The Timeline page's tabs."""
