#!/bin/sh
# Seven invented nights of a script that runs Docker, Terraform and Ansible. Its database turns slow
# on the fifth.
# Usage: demo.sh BUILD_FOLDER [keep]
# With "keep", the server stays up for a look at its pages.
set -eu

PATH=$(cd "$1" && pwd):$PATH
cd "$(dirname "$0")"
keep=${2:-}
scratch=$(mktemp -d)
server=
follower=

clean_up() {
	for process in $follower $server; do
		kill "$process" 2>/dev/null || true
	done
	wait
	rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

# Prints the rest of the first line of FILE that has TEXT, waiting up to ten seconds for it.
await() {
	for _ in $(seq 100); do
		if grep -qs "$2" "$1"; then
			sed -n "s/.*$2//p" "$1" | head -n 1
			return
		fi
		sleep 0.1
	done
	echo "The demo waited in vain for '$2':" >&2
	cat "$1" >&2
	exit 1
}

heading() {
	printf '\n== %s\n' "$1"
}

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

submit_night() {
	lapwing submit --series shop --id "night-$1" --label branch=main --label pull_request= \
		--label "commit=$(echo "$1" | sha1sum | cut -c 1-7)" "night-$1.log"
}

heading "One script of Docker, Terraform and Ansible: where does a night's time go?"
show lapwing show night-4.log

heading "Why was the fifth night slower?"
show lapwing diff night-4.log night-5.log --fail-on never

heading "A server, on a temporary database, judges each night against the nights before"
http=off
[ -z "$keep" ] || http=127.0.0.1:0
lapwingd --db "$scratch/demo.db" --listen tcp://127.0.0.1:0 --http "$http" 2>"$scratch/server.log" &
server=$!
LAPWING_SERVER=$(await "$scratch/server.log" "listening on ")
export LAPWING_SERVER
lapwing alerts --follow >"$scratch/alerts" 2>"$scratch/follower.log" &
follower=$!
await "$scratch/follower.log" "following the alerts of " >/dev/null

for night in 1 2 3 4 5 6; do
	submit_night "$night" >"$scratch/submit.log" 2>&1 || { cat "$scratch/submit.log" >&2 && exit 1; }
done
printf '\n$ lapwing submit --series shop night-7.log\n'
submit_night 7
show lapwing runs shop

heading "The slow-down lasted, so it raised one alert"
await "$scratch/alerts" "cursor " >/dev/null
printf '\n$ lapwing alerts --follow\n'
cat "$scratch/alerts"

heading "What did the week cost, and what should be fixed first?"
show lapwing report

if [ -z "$keep" ]; then
	printf '\nTo see this in a browser: make demo KEEP=1\n'
	exit
fi
heading "The server stays up until Ctrl-C"
echo "To submit more: export LAPWING_SERVER=$LAPWING_SERVER"
pages=$(await "$scratch/server.log" "serving HTTP on ")
echo "The report of that week: $pages/report?since=2026-03-01"
echo "Open $pages/"
wait "$server"
