#!/usr/bin/python3
"""sequence.py SAMPLE FASTQ: stands in for a sequencer, and makes up 20 MB of reads."""

import random
import sys

READS, LENGTH = 10_000, 1_000

sample, output = sys.argv[1:]
noise = random.Random(sample)
bases = bytes(noise.choices(b"ACGT", k=256))
qualities = bytes(noise.choices(b"5?DI", k=256))
with open(output, "wb") as file:
    for number in range(READS):
        read = noise.randbytes(LENGTH).translate(bases)
        quality = noise.randbytes(LENGTH).translate(qualities)
        file.write(b"@%d\n%s\n+\n%s\n" % (number, read, quality))
