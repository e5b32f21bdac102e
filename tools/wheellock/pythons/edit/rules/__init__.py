"""What an add and a drop do to each type of site."""
