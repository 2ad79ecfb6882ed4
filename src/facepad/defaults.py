"""Defaults that the command line's help shows, which must not wait for the code that uses them."""

DEFAULT_RECIPE = "branches"
MAX_ADAPT_INCREASE = 0.02
MAX_INT8_INCREASE = 0.02
