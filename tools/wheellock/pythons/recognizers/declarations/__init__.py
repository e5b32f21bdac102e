"""Where a project declares its Pythons, to installers and to tools."""
