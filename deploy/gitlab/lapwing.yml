# Submits a run, and writes the report to the job's log, to an artifact and to one comment on the
# merge request. The job ends as `lapwing submit` does. Include this file, and extend its job:
#
#   judge:
#     extends: .lapwing
#     needs: [deploy]             # which keeps apply.log as an artifact, with `when: always`
#     variables:
#       LAPWING_SERIES: preview
#       LAPWING_LOG: apply.log
#
# LAPWING_SERVER, LAPWING_TOKEN   The server's address, and a token with the role submit
# LAPWING_FAIL_ON                 The verdict that fails the job: never, failed, regressed or slower
# LAPWING_URL                     Where to fetch lapwing if it is not on the PATH; needs curl
# GITLAB_TOKEN                    With the scope api, for the comment; needs glab and jq
.lapwing:
  when: always
  # Two jobs at once could each write a first comment.
  resource_group: lapwing-$CI_COMMIT_REF_SLUG
  artifacts:
    when: always
    expose_as: Lapwing
    paths: [lapwing.md]
  script:
    - |
      set -eu
      # GitLab takes 1,000,000 characters in a comment.
      comment_bytes=999000
      work=$(mktemp -d)

      finish() {
        rm -rf "$work"
        exit "$1"
      }

      refuse() {
        echo "lapwing: $1" >&2
        finish 2
      }

      fetch_lapwing() {
        [ -n "${LAPWING_URL:-}" ] || refuse "it is not on the PATH; install it, or set LAPWING_URL"
        mkdir "$work/bin"
        curl -fsSL --retry 3 -o "$work/bin/lapwing" --url "$LAPWING_URL" ||
          refuse "cannot fetch LAPWING_URL"
        curl -fsSL --retry 3 -o "$work/sha256" --url "$LAPWING_URL.sha256" ||
          refuse "cannot fetch the .sha256 beside LAPWING_URL"
        [ "$(head -c 64 "$work/sha256")" = "$(sha256sum <"$work/bin/lapwing" | head -c 64)" ] ||
          refuse "the file at LAPWING_URL does not match its .sha256"
        chmod +x "$work/bin/lapwing"
        PATH=$work/bin:$PATH
      }

      # A zero-width space keeps a name from being a mention, and a line from being a quick action.
      write_comment() {
        space=$(printf '\342\200\213')
        LC_ALL=C sed -E -e "s/(^|[^[:alnum:]])@/\\1@$space/g" -e "s|^([[:space:]]*)/|\\1$space/|" \
          lapwing.md >"$work/report"
        echo "$1"
        if [ "$(wc -c <"$work/report")" -le "$comment_bytes" ]; then
          cat "$work/report"
        else
          head -c "$comment_bytes" "$work/report" | LC_ALL=C sed '$d'
          printf '\n_The rest is too long to be shown here._\n'
        fi
      }

      # The comment is found by its first line and its author: anybody could write that line.
      keep_comment() {
        marker="<!-- lapwing:$LAPWING_SERIES -->"
        project=${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}
        notes=projects/$project/merge_requests/$CI_MERGE_REQUEST_IID/notes
        export GITLAB_HOST="${GITLAB_HOST:-${CI_SERVER_URL:-}}"
        write_comment "$marker" >"$work/comment" &&
          glab api user >"$work/user" &&
          glab api --paginate "$notes?per_page=100" >"$work/notes" &&
          id=$(jq -rn --slurpfile user "$work/user" --arg marker "$marker" 'first(inputs[]
            | select(.author.id == $user[0].id and (.body | startswith($marker))) | .id)' \
            "$work/notes") || return
        if [ -n "$id" ]; then
          glab api --method PUT "$notes/$id" -F "body=@$work/comment"
        else
          glab api --method POST "$notes" -F "body=@$work/comment"
        fi >/dev/null
      }

      [ -n "${LAPWING_LOG:-}" ] || refuse "set LAPWING_LOG to the deployment's log"
      command -v lapwing >/dev/null || fetch_lapwing
      status=0
      lapwing submit --fail-on "${LAPWING_FAIL_ON:-never}" -o markdown -- "$LAPWING_LOG" \
        >lapwing.md || status=$?
      cat lapwing.md
      [ ! -s lapwing.md ] || [ -z "${CI_MERGE_REQUEST_IID:-}" ] || keep_comment ||
        echo "lapwing: warning: cannot write the comment; it needs glab, jq and GITLAB_TOKEN" >&2
      finish "$status"
