#!/bin/sh
# probe.sh leave|collect NAME DIRECTORY...
#
# `leave` describes the machine and puts an empty file NAME in each directory that it can write
# to. `collect`, in a later job on that machine, removes those files and says which were there.
mode=$1 name=$2
shift 2
echo "machine $(sed -n 's/^Machine = "\(.*\)"$/\1/p' "$_CONDOR_MACHINE_AD")"
echo "user $(id -un)"
for directory; do
  if [ "$mode" = collect ]; then
    [ -e "$directory/$name" ] && rm "$directory/$name" && echo "lasted $directory"
  elif touch "$directory/$name" 2>/dev/null; then
    free_kib=$(df -Pk "$directory" | awk 'NR == 2 { print $4 }')
    file_system=$(stat -f -c %T "$directory" | tr -d ' ')
    echo "writable ${free_kib:-0} ${file_system:-unknown} $directory"
  fi
done 2>/dev/null
exit 0
