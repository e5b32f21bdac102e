"""Whether the pins of the existing locks would work on another Python, and how to make them."""
