"""Varying real scenes, and generating attacks from them, for training."""
