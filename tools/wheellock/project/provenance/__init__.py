"""How a lock was made, as its header, its tool's settings, its Bazel rule or a script records it. Nothing is run."""
