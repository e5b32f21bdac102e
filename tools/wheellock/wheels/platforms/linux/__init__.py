"""Which manylinux and musllinux tags a wheel has earned, and why not the others."""
