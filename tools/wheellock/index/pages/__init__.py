"""The pages of the Simple API. The entry point is ``fetching.Pages``."""
