#!/bin/sh
# Prints a program's man page or shell completion, made from its own --help.
# Usage: describe.sh PATH/lapwing|PATH/lapwingd man|bash|zsh|fish
set -eu

here=$(dirname "$0")
name=${1##*/}
version=$("$1" --version)
date=$(date -u -r "$1" +%F)
help=$("$1" --help)
for command in $(printf '%s\n' "$help" | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p'); do
	help="$help
$("$1" "$command" --help)"
done
printf '%s\n' "$help" | awk -v program="$name" -v version="$version" -v date="$date" \
	-v template="$here/../docs/man/$name.in" -f "$here/help/read.awk" -f "$here/help/$2.awk"
