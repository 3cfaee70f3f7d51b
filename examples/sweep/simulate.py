#!/usr/bin/python3
"""simulate.py KELVIN TRAJECTORY: records a particle that is jostled in a harmonic trap."""

import random
import sys
from array import array

kelvin, output = sys.argv[1:]
noise = random.Random(kelvin)
kick = float(kelvin) ** 0.5
position = 0.0
trajectory = array("d")
for _ in range(1_000_000):
    position = 0.9 * position + kick * (noise.random() - 0.5)
    trajectory.append(position)
with open(output, "wb") as file:
    trajectory.tofile(file)
