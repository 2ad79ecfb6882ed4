"""Simulated captures in colour, depth, infrared and thermal. They exercise a method; they do not stand for a camera."""

from facepad.data.simulation.dataset import simulate

__all__ = ["simulate"]
