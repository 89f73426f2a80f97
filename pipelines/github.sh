#!/usr/bin/env bash
# The main step of the GitHub Action. It fails only if the check could not run, and else leaves the check's exit status
# in the output `status`, so that the findings can be uploaded first.
set -euo pipefail

reports=$(mktemp -d "$RUNNER_TEMP/refloat-reports.XXXXXX")
read -r -d '' -a arguments <<< "${ARGUMENTS:-}" || true
status=0
refloat check --output github ${BASE:+"--base=${BASE#refs/heads/}"} "${arguments[@]}" --report "markdown=$reports/comment.md" \
  --report "json=$reports/check.json" --report "sarif=$reports/whole.sarif" -- "$FOLDER" || status=$?
[ -s "$reports/whole.sarif" ] || exit 2
printf 'status=%s\nreports=%s\n' "$status" "$reports" >> "$GITHUB_OUTPUT"
cat "$reports/comment.md" >> "$GITHUB_STEP_SUMMARY"
# The action that uploads SARIF works this fingerprint out by itself.
jq 'del(.runs[].results[].partialFingerprints.primaryLocationLineHash)' "$reports/whole.sarif" > "$reports/check.sarif"

# Each checked folder has one comment, which later runs rewrite.
comment() {
  local head="<!-- refloat check -->"$'\n'"<!-- $FOLDER -->"$'\n' issues="repos/$GITHUB_REPOSITORY/issues" earlier
  { printf '%s' "$head"; tail -n +2 "$reports/comment.md"; } > "$reports/body.md"
  earlier=$(gh api --paginate "$issues/$PULL_REQUEST/comments" | jq -s --arg head "$head" \
    '[.[][] | select((.user.login | endswith("[bot]")) and (.body | startswith($head)))][0].id // empty') || return
  if [ -n "$earlier" ]; then
    gh api --silent --method PATCH "$issues/comments/$earlier" --field "body=@$reports/body.md"
  else
    gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field "body=@$reports/body.md"
  fi
}

if [ -n "${PULL_REQUEST:-}" ] && ! comment; then
  echo "::warning::The comment was not written. It needs 'pull-requests: write', which a fork never gets. See the job's summary."
fi
