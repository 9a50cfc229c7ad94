#!/usr/bin/env bash
# Prints the milliseconds from starting the built program until its window is on screen, for nine starts.
# Usage: xvfb-run -a packaging/linux/time-to-window.sh    Needs xdotool.
set -euo pipefail
cd "$(dirname "$0")/../.."

TRACEAUDIT_HOME=$(mktemp -d)
export TRACEAUDIT_HOME
trap 'rm -rf "$TRACEAUDIT_HOME"' EXIT
# An X server restarts when its last client leaves, which would be timed too.
xdotool sleep 600 &
keepalive_pid=$!
for _ in {1..9}; do
    started=$(date +%s%3N)
    dist/traceaudit/traceaudit &
    # Not --sync, which polls only twice a second.
    until xdotool search --all --onlyvisible --pid $! --name TraceAudit >/dev/null 2>&1; do
        kill -0 $!
        sleep 0.02
    done
    echo $(($(date +%s%3N) - started))
    kill $!
    wait $! || true
done | sort -n
kill $keepalive_pid
