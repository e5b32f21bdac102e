"""HTTP as pip speaks it, at a fraction of the CPU time. The entry point is ``client.Http``."""
