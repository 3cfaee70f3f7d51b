#!/usr/bin/python3
"""analyse.py TRAJECTORY REPORT: works out the mean square displacement."""

import sys
from array import array
from pathlib import Path

source, report = map(Path, sys.argv[1:])
trajectory = array("d", source.read_bytes())
report.write_text(f"{sum(x * x for x in trajectory) / len(trajectory):.2f}\n")
