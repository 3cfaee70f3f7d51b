#!/bin/sh
# compare.sh TABLE COUNTS...: lists each sample's commonest 3-mer.
table=$1
shift
awk 'FNR == 1 { split(FILENAME, name, "."); print name[1], $2, $1 }' "$@" >"$table"
