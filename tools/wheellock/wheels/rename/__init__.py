"""Gives wheels the tags that they have earned, bundling libraries on the way."""
