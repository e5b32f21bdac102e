"""The checks that install a wheel and run its code."""
