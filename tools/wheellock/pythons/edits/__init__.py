"""What adding or dropping a Python does to each mention of it."""
