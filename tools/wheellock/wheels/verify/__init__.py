"""The static and live checks of a distribution."""
