#!/usr/bin/python3
"""assemble.py GENOME: makes up a genome of 30 million bases, a contig to a line."""

import random
import sys

noise = random.Random(0)
with open(sys.argv[1], "wb") as file:
    file.writelines(noise.randbytes(10_000).translate(b"ACGT" * 64) + b"\n" for _ in range(3_000))
