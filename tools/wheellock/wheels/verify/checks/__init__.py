"""The static checks: small functions of a scanned wheel. ``table`` lists them all."""
