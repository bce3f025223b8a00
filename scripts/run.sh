#!/bin/sh
# `make run`. A run rewrites dvc.lock and metrics/, since they hold its times and its processor's
# rounding. Where nothing else has changed, they go into a DVC experiment, and git stays clean.
set -eu
edits=$(git status --porcelain 2> /dev/null || echo "no repository")
python -m flows.repro
if [ -z "$edits" ] && ! git diff --quiet -- dvc.lock metrics; then
    dvc exp save --quiet --force --name make-run
    git restore --source HEAD --staged --worktree dvc.lock metrics
    printf '  %-34s%s\n' "dvc exp apply make-run" "puts this run's dvc.lock and metrics/ in place of the committed"
fi
