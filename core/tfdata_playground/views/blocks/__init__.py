"""The parts that every view is made of, and drawing them."""
