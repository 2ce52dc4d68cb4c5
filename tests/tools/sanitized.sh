#!/bin/sh
# sanitized.sh FOLDER COMMAND...: runs the command, and fails if any process that it started wrote
# a sanitizer report. The reports go to FOLDER, and are printed at the end.
set -eu

mkdir -p "$1"
reports=$(cd "$1" && pwd)
shift
rm -f "$reports"/report.*

log="log_path='$reports/report'"
export ASAN_OPTIONS="$log:detect_stack_use_after_return=1"
export UBSAN_OPTIONS="$log:print_stacktrace=1"
export TSAN_OPTIONS="$log:second_deadlock_stack=1"

status=0
"$@" || status=$?
for report in "$reports"/report.*; do
    [ -e "$report" ] || continue
    cat "$report" >&2
    echo "FAILED: a sanitizer wrote $report" >&2
    status=1
done
exit "$status"
