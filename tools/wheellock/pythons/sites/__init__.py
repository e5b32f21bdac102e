"""What recognizers work with: spellings of a version, its place in a file, and the types of site."""
