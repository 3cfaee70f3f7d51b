#!/usr/bin/python3
"""sky.py STEP INPUT... OUTPUT: finds stars in a made-up image of one byte per pixel."""

import random
import re
import sys
from pathlib import Path

SIDE = 4096
BRIGHT = 100


def expose(tile: str) -> bytes:
    noise = random.Random(tile)
    image = bytearray(noise.randbytes(SIDE * SIDE).translate(bytes(range(32)) * 8))
    for _ in range(50):
        image[noise.randrange(len(image))] = noise.randrange(BRIGHT, 256)
    return bytes(image)


def background(image_file: str) -> bytes:
    image = Path(image_file).read_bytes()
    rows = (image[start : start + SIDE] for start in range(0, len(image), SIDE))
    return b"".join(bytes([sum(row) // SIDE]) * SIDE for row in rows)


def peaks(image_file: str) -> bytes:
    return Path(image_file).read_bytes().translate(bytes(BRIGHT) + bytes(range(BRIGHT, 256)))


def measure(peaks_file: str, background_file: str) -> bytes:
    found, sky = Path(peaks_file).read_bytes(), Path(background_file).read_bytes()
    places = (match.start() for match in re.finditer(b"[^\0]", found))
    rows = (f"{at % SIDE},{at // SIDE},{found[at] - sky[at]}\n" for at in places)
    return ("x,y,flux\n" + "".join(rows)).encode()


step, *inputs, output = sys.argv[1:]
if step == "measure":
    Path(output).write_bytes(measure(*inputs))
else:
    Path(output).write_bytes({"expose": expose, "background": background, "peaks": peaks}[step](*inputs))
