#!/usr/bin/env bash
# Submits a run, and writes the report to the job's summary and to one comment on the pull request.
# Exits as `lapwing submit` does. action.yml describes the INPUT_ variables.
set -euo pipefail

# GitHub takes 65,536 characters in a comment, and 1 MiB in a step's summary.
comment_bytes=65000
summary_bytes=1000000

series=${INPUT_SERIES:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

refuse() {
	echo "::error::$1"
	exit 2
}

fetch_lapwing() {
	local wanted found
	[ -n "${INPUT_URL:-}" ] || refuse "lapwing is not on the PATH; install it, or give the input 'url'"
	mkdir "$work/bin"
	curl -fsSL --retry 3 -o "$work/bin/lapwing" --url "$INPUT_URL" ||
		refuse "cannot fetch lapwing from 'url'"
	wanted=$(curl -fsSL --retry 3 --url "$INPUT_URL.sha256") ||
		refuse "cannot fetch the .sha256 beside 'url'"
	found=$(sha256sum <"$work/bin/lapwing")
	[ "${wanted:0:64}" = "${found:0:64}" ] || refuse "the file at 'url' does not match its .sha256"
	chmod +x "$work/bin/lapwing"
	PATH=$work/bin:$PATH
}

# Prints the whole lines of the report that fit into $1 bytes.
report_within() {
	if [ "$(wc -c <"$work/report")" -le "$1" ]; then
		cat "$work/report"
	else
		head -c "$1" "$work/report" | LC_ALL=C sed '$d'
		printf '\n_The rest is too long to be shown here._\n'
	fi
}

# The comment is found by its first line and its author: anybody could write that line. The token
# of a workflow or an app cannot ask for its own name, but is a bot's.
keep_comment() {
	local issues=repos/$GITHUB_REPOSITORY/issues ids
	export MARKER="<!-- lapwing:$series -->" AUTHOR
	AUTHOR=$(gh api user --jq .login 2>/dev/null) || AUTHOR=
	{ echo "$MARKER" && report_within "$comment_bytes"; } >"$work/comment"
	ids=$(gh api --paginate "$issues/$INPUT_PULL_REQUEST/comments?per_page=100" --jq '.[]
		| select(if env.AUTHOR == "" then .user.type == "Bot" else .user.login == env.AUTHOR end)
		| select(.body // "" | startswith(env.MARKER)) | .id') || return
	if [ -n "$ids" ]; then
		gh api --method PATCH "$issues/comments/${ids%%$'\n'*}" -F "body=@$work/comment"
	else
		gh api --method POST "$issues/$INPUT_PULL_REQUEST/comments" -F "body=@$work/comment"
	fi >/dev/null
}

[[ ${INPUT_PULL_REQUEST:=} =~ ^[0-9]*$ ]] || refuse "the input 'pull-request' must be a number"
command -v lapwing >/dev/null || fetch_lapwing
[ -z "${INPUT_SERVER:-}" ] || export LAPWING_SERVER=$INPUT_SERVER
[ -z "${INPUT_TOKEN:-}" ] || export LAPWING_TOKEN=$INPUT_TOKEN
[ "${GITHUB_SERVER_URL:-https://github.com}" = https://github.com ] ||
	export GH_HOST=${GH_HOST:-${GITHUB_SERVER_URL#*://}} \
		GH_ENTERPRISE_TOKEN=${GH_ENTERPRISE_TOKEN:-${GH_TOKEN:-}}

flags=(--series "$series" --fail-on "${INPUT_FAIL_ON:-never}" -o markdown)
while IFS= read -r label; do
	[ -z "$label" ] || flags+=(--label "$label")
done <<<"${INPUT_LABELS:-}"

status=0
lapwing submit "${flags[@]}" -- "$INPUT_LOG" >"$work/plain" || status=$?
[ -s "$work/plain" ] || exit "$status"

# A zero-width space keeps a name from a log from being a mention.
LC_ALL=C sed -E $'s/(^|[^[:alnum:]])@/\\1@\xe2\x80\x8b/g' "$work/plain" >"$work/report"
report_within "$summary_bytes" >>"$GITHUB_STEP_SUMMARY"
[ -z "$INPUT_PULL_REQUEST" ] || keep_comment ||
	echo "::warning::cannot write the comment; it needs gh and 'pull-requests: write', which forks lack"
exit "$status"
