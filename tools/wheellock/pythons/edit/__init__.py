"""Makes the edits of an add or a drop, and checks what they mean."""
