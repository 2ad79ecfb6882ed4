"""Simulated captures in colour, depth, infrared and thermal. They exercise a method; they do not stand for a camera."""

from facepad.data.simulation.dataset import simulate
from facepad.data.simulation.instruments import INSTRUMENTS

ATTACK_TYPES = tuple(INSTRUMENTS)

__all__ = ["ATTACK_TYPES", "simulate"]
