#!/bin/sh
# trim.sh FASTQ TRIMMED: cuts the adapter and the poor tail off each read.
awk 'NR % 2 == 0 { $0 = substr($0, 21, 900) } { print }' "$1" >"$2"
