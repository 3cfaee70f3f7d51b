#!/bin/sh
# search.sh MOTIF GENOME HITS: lists the offsets at which the motif occurs.
grep -Fob "$1" "$2" | cut -d: -f1 >"$3"
