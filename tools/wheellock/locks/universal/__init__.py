"""One lock for several targets: resolved for every environment at once, or merged from a lock for each."""
