#!/bin/sh
# Installs or removes programs with all that belongs to them, under PREFIX and below DESTDIR.
# Usage: BUILD=FOLDER PREFIX=FOLDER [DESTDIR=FOLDER] install.sh install|uninstall PROGRAM...
set -eu

source=$(dirname "$0")/..
root=${DESTDIR:-}$PREFIX
action=$1
shift

# Usage: place MODE DESTINATION COMMAND..., where the command prints the content.
place() {
	mode=$1 destination=$root/$2
	shift 2
	if [ "$action" = uninstall ]; then
		rm -f "$destination"
	else
		"$@" >"$scratch"
		install -D -m "$mode" "$scratch" "$destination"
	fi
}

with_prefix() {
	text=$("$@")
	printf '%s\n' "$text" | sed "s|@PREFIX@|$(printf '%s' "$PREFIX" | sed 's/[&|\\]/\\&/g')|g"
}

place_program() {
	describe=$source/deploy/describe.sh
	place 755 "bin/$1" cat "$BUILD/$1"
	place 644 "share/man/man$2/$1.$2" with_prefix "$describe" "$BUILD/$1" man
	place 644 "share/bash-completion/completions/$1" "$describe" "$BUILD/$1" bash
	place 644 "${ZSH_FOLDER:-share/zsh/site-functions}/_$1" "$describe" "$BUILD/$1" zsh
	place 644 "share/fish/vendor_completions.d/$1.fish" "$describe" "$BUILD/$1" fish
	place 644 "share/lapwing/$1.yaml" cat "$source/deploy/$1.yaml"
}

place_agent() {
	place_program lapwing 1
	for file in "$source"/deploy/ci/*; do
		place 644 "share/lapwing/ci/${file##*/}" cat "$file"
	done
	for file in "$source"/deploy/action/* "$source"/deploy/gitlab/*; do
		place 644 "share/lapwing/${file#"$source"/deploy/}" cat "$file"
	done
	for file in "$source"/parsers/rules/shipped/*.yaml; do
		place 644 "share/lapwing/rules/${file##*/}" cat "$file"
	done
	for file in "$source"/docs/*.md "$source"/docs/formats/*.md; do
		place 644 "share/doc/lapwing/${file#"$source"/docs/}" cat "$file"
	done
}

place_server() {
	place_program lapwingd 8
	place 644 share/lapwing/lapwing.proto cat "$source/proto/lapwing.proto"
	place 644 lib/systemd/system/lapwingd.service with_prefix cat "$source/deploy/lapwingd.service"
}

scratch=$(mktemp)
trap 'rm -f "$scratch"' EXIT
for program; do
	if [ "$program" = lapwing ]; then place_agent; else place_server; fi
done
for folder in "$root/share/lapwing" "$root/share/doc/lapwing"; do
	[ ! -d "$folder" ] || find "$folder" -type d -empty -delete
done
