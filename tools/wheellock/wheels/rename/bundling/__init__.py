"""Copies outside libraries into a wheel: one algorithm, in bundler.py, over a back end for each system."""
