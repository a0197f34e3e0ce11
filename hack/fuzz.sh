#!/usr/bin/env bash
# Runs every fuzz target for the given time. An input that fails is saved under its package's testdata.
set -euo pipefail
cd "$(dirname "$0")/.."

files=$(grep -rl --include '*_test.go' '^func Fuzz' -- *)
for file in $files; do
  for target in $(sed -n 's/^func \(Fuzz[[:alnum:]]*\).*/\1/p' "$file"); do
    echo "$target"
    go test -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 2s "./$(dirname "$file")"
  done
done
