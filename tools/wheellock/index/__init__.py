"""What the indexes hold, under one policy."""
