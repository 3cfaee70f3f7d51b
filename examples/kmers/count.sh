#!/bin/sh
# count.sh FASTQ COUNTS: counts the 3-mers that begin the reads, commonest first.
awk 'NR % 4 == 2 { seen[substr($0, 1, 3)]++ } END { for (kmer in seen) print seen[kmer], kmer }' "$1" |
  sort -k1,1nr -k2 >"$2"
