"""Tools that build wheels, images and environments."""
