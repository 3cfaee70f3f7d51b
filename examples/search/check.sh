#!/bin/sh
# check.sh STATUS GENOME: the job must have succeeded and left a genome.
test "$1" = 0 && test -s "$2"
