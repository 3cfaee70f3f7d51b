#!/bin/sh
# Runs the steps of one condor-locality job, giving each what HTCondor would have given it.
#
# locality.steps, which the PRE hook writes, sets the limits and defines for each step K:
#   needs_K     the steps that must have succeeded
#   prepare_K   fills the sandbox        start_K           launches the program in it
#   collect_K   takes the outputs        start_in_place_K  launches it without file transfer
#   deliver_K   copies them to directories that this machine shares with the access point
#   bequeath_K  keeps its input trees for later steps
#   tidy_K      removes what need not return
#   leave_K     leaves copies in the machine's cache
# Outputs and the report go to locality.out. The exit status says nothing: a step that the
# report does not name has not run, and the access point decides what to do about it.
#
# -ef, -nt and -ot are POSIX since 2024, and in dash, bash and busybox.
# shellcheck disable=SC3013
# Most functions are called, and most settings assigned, in locality.steps.
# shellcheck disable=SC2317,SC2329,SC2154
# `A && B || C` always means that C handles a failure of either.
# shellcheck disable=SC2015

# The shell adds, drops and rewrites variables, so steps get the environment from the kernel.
PATH=/usr/bin:/bin:/usr/local/bin:/usr/sbin:/sbin:$PATH
export LC_ALL=C
unset CDPATH GZIP TAR_OPTIONS POSIXLY_CORRECT BLOCK_SIZE
inherited=$(tr '\n\0' '\1\n' </proc/$$/environ | sed "s/'/'\\\\''/g; s/.*/'&' /" | tr -d '\n' | tr '\1' '\n')

top=$PWD
cluster=$1
shipped=$top/locality.in
out=$top/locality.out
slot=${_CONDOR_SCRATCH_DIR:-$top}
work=$slot/locality.work
report=$out/report

say() { echo "$*" >>"$report"; }
reported() { grep -q "^$1" "$report"; }
remove() { rm -rf "$@" 2>/dev/null || { find "$@" -type d ! -perm -700 -exec chmod u+rwx {} \; ; rm -rf "$@"; }; }
attribute() { sed -n "s/^$2 = \"*\([^\"]*\).*/\1/p" "$1"; }
free_kib() { df -Pk "$1" | awk 'END { print $(NF - 2) }'; }
is_empty() { [ -z "$(find "$1/" -mindepth 1 -maxdepth 1 | head -n 1)" ]; }
make_parent() { [ -d "${1%/*}" ] || mkdir -p "${1%/*}"; }

# make_way SOURCE TARGET: HTCondor makes a missing directory private, unless it came with the file.
make_way() {
  [ ! -d "$2/" ] || return 0
  make_way "${1%/*}" "${2%/*}" && mkdir -p "$2" && case $1 in
    "$out"/*/files/"${2##*/}" | "$out"/*/files/*/"${2##*/}") chmod "$(stat -c %a "$1")" "$2" ;;
    *) chmod 700 "$2" ;;
  esac
}

# merge SOURCE TARGET: a directory that is there already keeps its other files, and its mode.
merge() {
  if [ -d "$1" ] && [ -d "$2" ]; then
    find "$1" -mindepth 1 -maxdepth 1 -exec sh -c 'exec cp -Rpf "$@" "$0"' "$2" {} +
  else
    make_way "${1%/*}" "${2%/*}" && cp -RpfT "$1" "$2"
  fi
}

# Ends a step that we cannot run faithfully. Its node then runs as written.
give_up() {
  say "broken $step $1"
  exit 1
}

# ---- The machine's cache ----

open_cache() {
  [ -n "$scratch" ] && [ -d "$scratch" ] && [ "$(id -un)" != nobody ] || return 0
  set -- "$scratch/condor-locality-$(id -u)"
  mkdir -m 700 "$1" 2>/dev/null
  [ "$(stat -c '%u %a %F' "$1")" = "$(id -u) 700 directory" ] || return 0
  cache=$1
  # Copies that a run which ended badly has left.
  find "$cache" -mindepth 1 -maxdepth 1 -mtime +14 | while read -r old; do remove "$old"; done
}

forget() { for key; do [ -z "$cache" ] || remove "$cache/$key"; done; }

# The cache takes at most half of the space that would be free without it.
has_room() {
  [ -n "$cache" ] || return 1
  set -- $(($1 + $(du -sk "$cache" | cut -f 1))) "$1"
  [ "$1" -le "$cache_kib" ] && [ "$1" -le $(($(free_kib "$cache") - $2)) ]
}

digest() { sha256sum <"$1" | cut -c 1-64; }

# keep KEY READERS FILE...: leaves the first file that exists for later jobs.
keep() {
  key=$1 readers=$2
  shift 2
  for file; do [ -e "$file" ] && break; done
  [ -f "$file" ] && [ -n "$cache" ] || return 0
  size_kib=$(($(stat -c %s "$file") / 1024))
  [ "$size_kib" -ge "$least_cached_kib" ] && [ ! -e "$cache/$key" ] && has_room "$size_kib" || return 0
  partial=$(mktemp -d "$cache/$key.XXXXXX") || return 0
  if cp "$file" "$partial/data" && echo "$readers" >"$partial/readers" && mv -T "$partial" "$cache/$key"; then
    say "kept $key $(digest "$file")"
  else
    remove "$partial"
  fi
}

# fetch NAME KEY DIGEST MODE: an input that HTCondor did not bring, if this machine has a copy.
fetch() {
  [ -e "$top/$1" ] && return
  if [ -n "$cache" ] && cp "$cache/$2/data" "$top/$1" && [ "$(digest "$top/$1")" = "$3" ]; then
    chmod "$4" "$top/$1"
    : >"$cache/$2/read.$cluster.$process"
    [ "$(find "$cache/$2" -name 'read.*' | wc -l)" -ge "$(cat "$cache/$2/readers")" ] || return 0
  else
    say "missed $2"
    missed=yes
  fi
  forget "$2"
  say "forgot $2"
}

# ---- Trees and bundles on a shared file system ----

extract() {
  mkdir -p "$2" && case $1 in
    *.gz) tar -xzpof "$1" -C "$2" ;;
    *) tar -xpof "$1" -C "$2" ;;
  esac
}

# install_tree TARBALL TREE COPY: scripts in bin/ name their own tree, as a virtualenv's do.
install_tree() {
  remove "$3" "$3.ready"
  extract "$1" "$3" || return
  from=$(printf %s "$2" | sed 's/[][\.*^$|]/\\&/g') to=$(printf %s "$3" | sed 's/[\&|]/\\&/g')
  for file in "$3"/bin/*; do
    # The kernel takes only a short first line.
    [ -f "$file" ] && [ ! -L "$file" ] && [ ${#3} -lt 200 ] || continue
    case $file in
      */activate*) ;;
      *) [ "$(head -c 2 "$file" | tr -d '\0')" = '#!' ] || continue ;;
    esac
    sed -i "s|$from\$|$to|; s|$from\([/\"' ]\)|$to\1|g" "$file" || return
  done
  find "$3" | wc -l >"$3.ready"
}

is_intact() { [ "$(find "$1" ! -newer "$1.ready" | wc -l)" = "$(cat "$1.ready")" ]; } 2>/dev/null

# stage VARIABLE TREE TARBALL KEY SIZE_KIB: sets the variable to the best copy of the tree.
stage() {
  copy=$2
  if [ ! -r "$3" ]; then
    :
  elif [ -n "$cache" ] && { [ -e "$cache/$4/tree.ready" ] || has_room "$5"; } && mkdir -p "$cache/$4" && (
    flock 9 || exit
    [ -e "$cache/$4/tree.ready" ] || { install_tree "$3" "$2" "$cache/$4/tree" && chmod -R a-w "$cache/$4/tree"; }
    touch "$cache/$4" && is_intact "$cache/$4/tree"
  ) 9>"$cache/$4/lock"; then
    copy=$cache/$4/tree
    say "staged $4"
  elif install_tree "$3" "$2" "$work/$1"; then
    copy=$work/$1
  fi
  eval "$1=\$copy"
}

# divert VARIABLE DIRECTORY AS_WRITTEN: sets the variable to where the step should write or read it.
divert() {
  copy=$3
  if [ -d "${2%/*}" ] && { [ ! -e "$2" ] || { [ -d "$2" ] && is_empty "$2"; }; }; then
    copy=$notes/$1/${2##*/}
    make_parent "$copy" || give_up bundle
    [ ! -d "$2" ] || mkdir "$copy"
    for file in "$2".tar "$2".[0-9]*.tar; do
      [ -z "$keep_bundles" ] || [ ! -f "$file" ] || extract "$file" "${copy%/*}" || give_up bundle
    done
    list_tree "$copy" >"$notes/$1.before"
  fi
  eval "$1=\$copy"
}

list_tree() { find "$1" -exec stat -c '%n %s %y' {} + 2>/dev/null | cksum; }

# move_back VARIABLE DIRECTORY: nothing appears under its final name until it is whole.
move_back() {
  copy=$notes/$1/${2##*/} partial=${2%/*}/.locality-$cluster.$process.$step
  [ -e "$copy" ] && [ "$(list_tree "$copy")" != "$(cat "$notes/$1.before")" ] || return 0
  if [ -n "$keep_bundles" ] && [ -d "$copy" ]; then
    # Several jobs may fill one directory, so none replaces another's tarball.
    tar -cf "$partial" -C "${copy%/*}" "./${2##*/}" &&
      { ln "$partial" "$2.tar" || mv "$partial" "$2.$cluster.$process.$step.tar"; }
  else
    cp -Rp "$copy" "$partial" && { mv -T "$partial" "$2" || merge "$partial" "$2"; }
  fi
  set -- $?
  remove "$partial"
  [ "$1" = 0 ] || give_up bundle
}

# ---- Filling a sandbox ----

overlay() { [ ! -e "$2" ] || merge "$2" "$sandbox/$1" || give_up input; }

# newest NAME SOURCE...: later sources hide earlier files, and add to earlier directories.
newest() {
  name=$1 latest=
  shift
  for source; do [ ! -e "$source" ] || latest=$source; done
  if [ -f "$latest" ]; then set -- "$latest"; fi
  for source; do overlay "$name" "$source"; done
}

# For an input that no other step reads.
take() { { make_parent "$sandbox/$1" && mv -fT "$2" "$sandbox/$1"; } || give_up input; }
unpack() { extract "$2" "$sandbox/$1" || give_up input; }
directory() { [ -d "$sandbox/$1" ] || { mkdir -p "$sandbox/$1" && chmod "$2" "$sandbox/$1"; } || give_up input; }
need() {
  for source; do [ ! -e "$source" ] || return 0; done
  give_up missing-input
}

# ---- Trees that pass from step to step ----

# inherit NAME NUMBER: takes the copy of an input tree that an earlier step has left untouched.
inherit() {
  is_own_tree=''
  [ ! -e "$sandbox/$1" ] && make_parent "$sandbox/$1" || return
  is_own_tree=yes
  for spare in "$work/spare.$2".*; do
    if mv -T "$spare" "$sandbox/$1" 2>/dev/null; then return; fi
  done
  return 1
}

# On tmpfs, a write through a memory map changes no time.
tree_identity() {
  stat -c '%d %i' "$sandbox/$1" || return
  [ "$(stat -f -c %T "$sandbox/$1")" != tmpfs ] || find "$sandbox/$1" -type f -exec cat {} + | cksum
}

# seal NAME NUMBER: any later change gives some file a ctime after the seal's, however coarse the clock.
seal() {
  [ -n "$is_own_tree" ] && tree_identity "$1" >"$notes/seal.$2" || return 0
  until touch "$notes/tick" && newer=$(find "$notes/tick" -cnewer "$notes/seal.$2") || return 0; [ -n "$newer" ]; do :; done
}

# bequeath NAME NUMBER
bequeath() {
  [ -s "$notes/seal.$2" ] && [ "$(tree_identity "$1")" = "$(cat "$notes/seal.$2")" ] &&
    newer=$(find "$sandbox/$1" -cnewer "$notes/seal.$2" -print -quit) && [ -z "$newer" ] &&
    mv -T "$sandbox/$1" "$work/spare.$2.$step" || :
} 2>/dev/null

# ---- Checks before a program starts ----

# A step whose submit description an earlier one has written must be bound again.
unwritten() { for source; do [ ! -e "$source" ] || exit 1; done; }

# HTCondor holds a job that the kernel will not start, where a shell would run it as a script.
startable() {
  [ -f "$1" ] && [ -x "$1" ] || give_up executable
  [ -r "$1" ] || return 0
  first_line=$(head -c 255 "$1" | tr -d '\0' | sed -n '1{s/^#![ 	]*\([^ 	]*\).*/#!\1/;p;}')
  case $first_line in
    ?ELF*) ;;
    '#!'*) [ -f "${first_line#??}" ] && [ -x "${first_line#??}" ] || give_up interpreter ;;
    *) give_up executable ;;
  esac
}

# The job's ad, with the step's own values for the given `Name = value` lines.
describe() {
  printf '%s\n' "$@" >"$notes/ad"
  awk 'NR == FNR { own[tolower($1)]; print; next } !(tolower($1) in own)' \
    "$notes/ad" "$job_ad" >"$sandbox/.job.ad" || give_up input
}

open_sandbox() {
  mkdir -p "$sandbox/var" "$notes" "$results/files" && chmod 700 "$sandbox" || give_up input
  # /tmp is a mount of the job's tmp/, and follows it into the step's sandbox.
  for name in tmp var/tmp; do
    if [ -n "$lent_tmp" ]; then mv "$slot/$name" "$sandbox/$name"; else mkdir -m 700 "$sandbox/$name"; fi
  done
  cp "$machine_ad" "$sandbox/.machine.ad"
  # What else HTCondor has put here: credentials, the container image.
  for file in "$slot"/* "$slot"/.[!.]*; do
    case ${file##*/} in locality.* | _condor_std* | .job.ad | .machine.ad | tmp | var) continue ;; esac
    case $url_inputs in *"/${file##*/}/"*) continue ;; esac
    [ ! -e "$file" ] || ln -s "$file" "$sandbox/"
  done
  # condor_tail reads these.
  for name in _condor_stdout _condor_stderr; do
    : >"$sandbox/$name" && ln -f "$sandbox/$name" "$slot/$name"
  done
}

identity() { stat -L -c '/%s %Y %n/' "$@"; }

# Dates the inputs back, so that even a quick change shows.
note_inputs() {
  touch -d "@$(($(date +%s) - 2))" "$notes/stamp" &&
    find . -maxdepth 1 -type f -exec touch -r "$notes/stamp" {} + &&
    before=$(identity ./* ./.[!.]* ./..?* 2>/dev/null || :) || give_up input
}

# ---- Running a program ----

thread_counts='CUBACORES GOMAXPROCS JULIA_NUM_THREADS MKL_NUM_THREADS NUMEXPR_NUM_THREADS OMP_NUM_THREADS
  OMP_THREAD_LIMIT OPENBLAS_NUM_THREADS PYTHON_CPU_COUNT ROOT_MAX_THREADS TF_LOOP_PARALLEL_ITERATIONS TF_NUM_THREADS'

# Gives a step a /tmp of its own, under the same user.
# shellcheck disable=SC2016
isolation='mount --bind "$0/tmp" /tmp && mount --bind "$0/var/tmp" /var/tmp && exec unshare "$@"'

# Redirects in a shell of its own, so that ours has a stderr on which to announce a signal.
# shellcheck disable=SC2016
redirection='exec <"$1" >"$2"; if [ "$2" = "$3" ]; then exec 2>&1; else exec 2>"$3"; fi
  echo $$ >"$0"; shift 3; exec "$@"'

# From 24.8.1 an execute point replaces a job's own HOME, unless it is configured to set none.
imposes_home() {
  [ -n "${HOME+set}" ] && awk '$1 == "CondorVersion" { split($4, v, "."); release = v[1] * 1e6 + v[2] * 1e3 + v[3] }
    END { exit release < 24008001 }' "$machine_ad"
}

# launch CPUS STDIN STDOUT STDERR [NAME=VALUE]... PROGRAM [ARGUMENT]...
launch() {
  step_cpus=$1 stdin=$2 stdout=$3 stderr=$4
  shift 4
  [ "$step_cpus" != all ] || step_cpus=$cpus
  # HTCondor sets these in order, and stops at the first that the job sets itself.
  for name in $thread_counts; do
    case " $own_variables " in *" $name "*) step_cpus= ;; esac
    case $inherited in
      *"'$name=$cpus' "*)
        inherited="${inherited%%"'$name=$cpus' "*}${step_cpus:+$name=$step_cpus }${inherited#*"'$name=$cpus' "}"
        ;;
    esac
  done
  for name in TMPDIR TMP TEMP HOME APPTAINER_CACHEDIR SINGULARITY_CACHEDIR; do
    case $inherited in *"'$name=$slot' "*) set -- "$name=$sandbox" "$@" ;; esac
  done
  set -- "_CONDOR_SCRATCH_DIR=$sandbox" "_CONDOR_JOB_IWD=$PWD" "_CONDOR_JOB_AD=$sandbox/.job.ad" \
    "_CONDOR_MACHINE_AD=$sandbox/.machine.ad" "$@"
  eval "set -- env $signals -i $inherited \"\$@\""
  if [ -n "$isolated" ]; then
    set -- unshare -rm sh -c "$isolation" "$sandbox" --map-user "$(id -u)" --map-group "$(id -g)" "$@"
  fi
  if command -v setsid >/dev/null; then set -- setsid "$@"; fi
  started=$(date +%s)
  [ ! -e "$work/stopping" ] || exit 1
  (
    sh -c "$redirection" "$notes/pid" "$stdin" "$stdout" "$stderr" "$@" 3>&-
    exit $?
  ) 2>"$notes/notice"
  status=$?
  [ -s "$notes/pid" ] || give_up streams
  # As HTCondor does, end whatever the program has left running.
  kill -s KILL -- "-$(cat "$notes/pid")" 2>/dev/null
  rm "$notes/pid"
  seconds=$(($(date +%s) - started))
  if [ "$status" -gt 128 ] && [ -s "$notes/notice" ]; then status=$((128 - status)); fi
}

# A temporary file that its last reader changes in place is a final output.
before_reading() { list_tree "$2" >"$notes/read.$1"; }
after_reading() { [ ! -e "$2" ] || [ "$(list_tree "$2")" = "$(cat "$notes/read.$1")" ] || say "changed $1"; }

# ---- Collecting outputs ----

# link SOURCE TARGET: HTCondor copies what a link to a file points at, and refuses other links.
link() {
  make_parent "$2" || give_up output
  if [ -d "$1" ] && [ -d "$2" ]; then set -- "$1/." "$2"; fi
  if [ -z "$(find "$1" -type l | head -n 1)" ] && cp -Rplf "$1" "$2" 2>/dev/null; then return; fi
  [ -z "$(find "$1" -type l ! -exec test -f {} \; -print)" ] || give_up link
  if [ -d "$1" ]; then set -- "$1/." "$2"; fi
  cp -RpLf "$1" "$2" || give_up output
}

# output NUMBER PATH ARRIVAL_NAME
output() {
  if [ -e "./$2" ]; then link "./$2" "$results/files/$3"; else missing=$1; fi
}

optional_output() { [ ! -e "./$1" ] || link "./$1" "$results/files/$1"; }

# Gives a directory that only holds outputs the mode that it has in the sandbox.
holder() { [ ! -d "$results/files/$1" ] || chmod "$(stat -L -c %a "./$1")" "$results/files/$1"; }

# automatic EXECUTABLE: the files at the top that are new, or changed in size or time.
automatic() {
  if [ -f core ] && [ core -nt "$notes/stamp" ]; then mv core "core.$cluster.$process"; fi
  for file in ./* ./.[!.]* ./..?*; do
    [ -f "$file" ] || continue
    case ${file#./} in "$1" | _condor_stdout | _condor_stderr | .job.ad | .machine.ad) continue ;; esac
    [ -L "$file" ] && [ "$file" -ef "$top/$file" ] && continue
    if ! [ "$file" -nt "$notes/stamp" ] && ! [ "$file" -ot "$notes/stamp" ]; then
      case $before in *"$(identity "$file")"*) continue ;; esac
    fi
    if [ -L "$file" ]; then cp -pL "$file" "$results/files/" || exit; else printf '%s\0' "$file"; fi
  done >"$notes/new"
  # shellcheck disable=SC2016
  xargs -0 -r sh -c 'exec ln "$@" "$0"' "$results/files/" <"$notes/new" || give_up output
}

# remap NAME NUMBER
remap() { [ ! -e "$results/files/$1" ] || mv "$results/files/$1" "$results/$2" || give_up output; }
stream() { ln "$sandbox/_condor_$1" "$results/$1" || : >"$results/$1" || give_up output; }

# The same inode suggests, but does not prove, the same directory: the access point checks.
is_visible() { [ -d "$1" ] && [ "$(stat -L -c %i "$1")" = "$2" ]; }

# guard SOURCE DIRECTORY INODE: a lost job would run again on an input that it had overwritten.
guard() { if [ -e "$1" ] && is_visible "$2" "$3"; then : >"$work/closed"; fi; }
guard_all() { for file in "$1"/* "$1"/.[!.]*; do guard "$2/${file##*/}" "$2" "$3"; done; }

# deliver NUMBER SOURCE TARGET DIRECTORY INODE: a later step may open it behind HTCondor's back.
deliver() {
  [ -e "$2" ] && [ ! -e "$work/closed" ] && is_visible "$4" "$5" && ! reported "delivered $step $1\$" || return 0
  [ -w "$4" ] && { [ ! -e "$3" ] || [ -w "$3" ]; } && merge "$2" "$3" && say "delivered $step $1" || : >"$work/closed"
}

# drop NUMBER READERS SOURCE...: a temporary file need not return once its readers have succeeded.
drop() {
  number=$1
  for reader in $2; do has_succeeded "$reader" || return 0; done
  shift 2
  for source; do [ ! -e "$source" ] || { say "dropped $number $(du -sk "$source" | cut -f 1)" && remove "$source"; }; done
}

# supersede NEW OLD...: only the last version of a file need return.
supersede() {
  [ -f "$1" ] || return 0
  shift
  for source; do [ ! -f "$source" ] || rm -f "$source"; done
}

# HTCondor pays for each file, so many small ones return as one.
bundle() {
  count=$(find "$out/$1" | wc -l)
  [ "$count" -gt 48 ] && [ $(($(du -sk "$out/$1" | cut -f 1) / count)) -lt 512 ] || return 0
  # Headers are mostly zeros, and outweigh small files.
  { tar -cf - -C "$out/$1" . || : >"$work/unbundled.$1"; } | gzip -1 >"$work/bundle.$1" &&
    [ ! -e "$work/unbundled.$1" ] && mv "$work/bundle.$1" "$out/$1.tar.gz" &&
    # In one move, since an evicted job would bundle a half-removed directory again.
    mv "$out/$1" "$work/bundled.$1" || return 0
  remove "$work/bundled.$1" &
}

# send_off STEP...: readies outputs that no other step needs for their return.
# Copies come first, since a step's copy may be of another's output.
send_off() {
  [ -n "$transfer" ] || return 0
  for sent; do
    if has_run "$sent"; then "leave_$sent"; fi
  done
  for sent; do
    if has_run "$sent" && eval "[ -z \"\$uploads_$sent\" ]"; then bundle "$sent"; fi
  done
}

# ---- One step ----

has_run() { reported "ran $1 "; }
has_succeeded() { reported "ran $1 0 - "; }

run_step() {
  sandbox=$work/$step notes=$work/$step.notes results=$out/$step missing=- own_variables=''
  remove "$results"
  open_sandbox
  cd "$sandbox" || give_up input
  if [ -n "$transfer" ]; then
    "prepare_$step"
    note_inputs
    "start_$step"
  else
    "start_in_place_$step"
  fi
  # A program that was asked to stop may well exit with 0.
  [ ! -e "$work/stopping" ] || exit 1
  # A program may not notice a full disk.
  [ -z "$transfer" ] || [ "$(free_kib "$work")" -ge 1024 ] || give_up disk
  if [ -n "$transfer" ]; then "collect_$step" || give_up output; fi
  if [ "$(snapshot)" != "$(cat "$work/snapshot")" ]; then : >"$work/closed"; fi
  if [ -n "$transfer" ]; then "deliver_$step"; fi
  if [ -n "$transfer" ]; then "bequeath_$step"; fi
  if reported "delivered $step "; then snapshot >"$work/snapshot"; fi
  say "ran $step $status $missing $seconds"
  if [ -n "$journal" ]; then
    echo "ran $step $status $missing $seconds" >>"$journal" && sync "$journal"
  fi
  if eval "[ \"\$aborts_$step\" = $status ]"; then : >"$work/closed"; fi
}

# Inputs and submit files that this machine can see. If a step changes one, our copy is stale.
snapshot() { watched | cksum; }
watch() { for file; do [ ! -e "$file" ] || find -L "$file" -type f -exec stat -L -c '%n %s %y' {} +; done; }

# ---- The job ----

can_start() {
  case " $launched " in *" $1 "*) return 1 ;; esac
  eval "set -- \$needs_$1"
  for needed; do has_succeeded "$needed" || return 1; done
}

# Steps side by side must not meet in /tmp, which HTCondor makes private to each job.
choose_lanes() {
  lanes=1 isolated='' lent_tmp=''
  if [ "$most_lanes" -gt 1 ]; then
    for limit in $((cpus / lane_cpus)) $(($(attribute "$machine_ad" Memory) / lane_memory_mib)); do
      [ "$limit" -ge "$most_lanes" ] || most_lanes=$limit
    done
    [ "$most_lanes" -lt 1 ] || lanes=$most_lanes
  fi
  [ /tmp -ef "$slot/tmp" ] || return 0
  if [ "$lanes" -gt 1 ] && unshare -rm sh -c "$isolation" "$slot" --map-user "$(id -u)" true; then
    isolated=yes
  else
    lanes=1 lent_tmp=yes
  fi
}

stop() {
  : >"$work/stopping"
  for file in "$work"/*.notes/pid; do [ ! -s "$file" ] || kill -s TERM "$(cat "$file")"; done
}

clear_step() {
  for name in tmp var/tmp; do
    [ -n "$lent_tmp" ] || break
    for file in "$work/$1/$name"/* "$work/$1/$name"/.[!.]*; do
      if [ -e "$file" ] || [ -L "$file" ]; then remove "$file"; fi
    done
    mv "$work/$1/$name" "$slot/$name"
  done
  # The step may have deleted it.
  if [ -n "$lent_tmp" ] && ! [ /tmp -ef "$slot/tmp" ]; then : >"$work/closed"; fi
  # Nothing waits for this: what is left when the job ends, HTCondor removes.
  remove "$work/$1" "$work/$1.notes" 3>&- &
  has_run "$1" || remove "$out/$1"
}

run_steps() {
  running=0 launched=$(sed -n 's/^ran \([0-9]*\) .*/\1/p' "$report" | tr '\n' ' ')
  mkfifo "$work/finished" && exec 3<>"$work/finished" || return
  snapshot >"$work/snapshot"
  deadline=$(($(date +%s) + budget_seconds))
  while :; do
    for step in $steps; do
      [ "$running" -lt "$lanes" ] && [ ! -e "$work/closed" ] && [ ! -e "$work/stopping" ] || break
      can_start "$step" || continue
      [ -z "$launched" ] || [ "$(date +%s)" -lt "$deadline" ] || break
      launched="$launched $step" running=$((running + 1))
      {
        trap : TERM
        (run_step)
        echo "$step" >&3
      } &
    done
    [ "$running" -gt 0 ] || return 0
    # A signal ends the read early.
    read -r step <&3 || continue
    running=$((running - 1))
    clear_step "$step"
    if [ -n "$transfer" ] && has_run "$step"; then "tidy_$step"; fi
    if eval "[ -z \"\$lingers_$step\" ]"; then
      send_off "$step" &
      senders="$senders $!" sent_early="$sent_early $step "
    fi
  done
}

mkdir -p "$out" "$work" && : >>"$report" || exit 1
exec 2>>"$out/runner.err"
job_ad=${_CONDOR_JOB_AD:-$top/.job.ad} machine_ad=${_CONDOR_MACHINE_AD:-$top/.machine.ad}
cpus=$(attribute "$machine_ad" Cpus) cache='' missed='' journal='' transfer='' complete=''
# shellcheck disable=SC1091
. "$top/locality.steps"
[ -n "$inherited" ] && [ -n "$complete" ] || exit 0

mode=in-place
if [ -d "$shipped" ] && [ "$top" -ef "$slot" ]; then mode=transfer transfer=yes; fi
# An evicted job gets its report back. Steps that ran in the other mode have left their files
# where these could not find them, so they return first.
if reported 'ran ' && [ "$(sed -n 's/^start [0-9]* //p' "$report" | tail -n 1)" != "$mode" ]; then exit 0; fi
# A job that was evicted on its way out must not go on: later steps could not find their inputs.
if reported closed; then exit 0; fi
starts=$(attribute "$job_ad" NumJobStarts)
if [ $((${starts:-0} - $(grep -c '^start ' "$report"))) -ge 2 ]; then lost=yes; else lost=''; fi
say "start $cluster $mode"
say "machine $(attribute "$machine_ad" Machine)"

if [ -n "$transfer" ]; then
  [ ! -d "${own_journal%/*}" ] || say sees-plan
else
  # Steps change real files here, so their progress must outlast this machine.
  for journal in "$own_journal" "$other_journal"; do [ ! -w "${journal%/*}" ] || break; done
  if [ -e "$journal" ]; then cat "$journal" >>"$report"; fi
fi
if [ -n "$lost" ]; then
  say lost
  exit 0
fi

# A shell starts its background commands deaf to these.
signals=--default-signal=INT,QUIT
env "$signals" true 2>/dev/null || signals=
trap stop TERM
open_cache
receive
[ -z "$missed" ] || exit 0
choose_lanes
senders='' sent_early=''
run_steps
for sender in $senders; do wait "$sender"; done
if [ -e "$work/stopping" ]; then
  [ ! -e "$work/closed" ] || say closed
  exit 0
fi
say closed
set --
for step in $steps; do
  case $sent_early in *" $step "*) ;; *) set -- "$@" "$step" ;; esac
done
send_off "$@"
for file in "$slot/_condor_stdout" "$slot/_condor_stderr"; do rm -f "$file" && : >"$file"; done
exit 0
