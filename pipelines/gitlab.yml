# A GitLab job that checks a GitOps repository, and says on the merge request what the push will do.
# docs/pull-requests.md lists its variables.
refloat:
  stage: test
  image: mambaorg/micromamba:2
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # The default branch gives GitLab the report that it compares with.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.refloat-job/cache
  cache:
    key: refloat
    paths: [.refloat-job]
    when: always
  before_script:
    # An image that has refloat and the other programs skips all this.
    - |
      if ! command -v refloat; then
        : "${REFLOAT_SOURCE:?set it to the Git URL of refloat}" "${REFLOAT_COMMIT:?set it to a commit of refloat}"
        built="$CI_PROJECT_DIR/.refloat-job/$REFLOAT_COMMIT"
        micromamba create --yes --quiet --prefix /tmp/tools -c conda-forge git curl jq kustomize kubernetes-helm
        export PATH="/tmp/tools/bin:$PATH"
        # A commit could put a program of its own into the cache's folder.
        committed=$(git -c safe.directory="$CI_PROJECT_DIR" ls-files .refloat-job .refloat-reports)
        [ -z "$committed" ] || { rm -rf .refloat-job; echo "Nothing may be committed in .refloat-job or .refloat-reports."; exit 2; }
        export PATH="$built/bin:$PATH"
        if [ ! -x "$built/bin/refloat" ]; then
          micromamba create --yes --quiet --prefix /tmp/rust -c conda-forge rust=1.95 c-compiler
          (cd /tmp && micromamba run --prefix /tmp/rust \
            cargo install --locked --root "$built" --git "$REFLOAT_SOURCE" --rev "$REFLOAT_COMMIT" refloat)
        fi
      fi
      # The runner clones as another user than the one who runs the job.
      git config --global --add safe.directory "$CI_PROJECT_DIR"
  script:
    - |
      folder=${REFLOAT_FOLDER:-.}
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:+origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME}
      # A merge request's pipeline fetches only its own commits.
      [ -z "$base" ] || git fetch --quiet origin "+refs/heads/${base#origin/}:refs/remotes/$base"
      read -r -d '' -a arguments <<< "${REFLOAT_ARGUMENTS:-}" || true
      mkdir -p .refloat-reports
      refloat check "${arguments[@]}" ${base:+"--base=$base"} --report markdown=.refloat-reports/comment.md \
        -- "$folder" && status=0 || status=$?
      # GitLab compares the reports of two branches by itself, so this one has the old findings too.
      refloat check "${arguments[@]}" --output gitlab -- "$folder" > .refloat-reports/code-quality.json || true

      # Each checked folder has one note, which later runs rewrite.
      note() {
        local head="<!-- refloat check -->"$'\n'"<!-- $folder -->"$'\n' own earlier
        local notes="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
        ask() { curl --fail --silent --show-error --header @<(echo "PRIVATE-TOKEN: $GITLAB_NOTE_TOKEN") "$@"; }
        { printf '%s' "$head"; tail -n +2 .refloat-reports/comment.md; } > .refloat-reports/note.md
        own=$(ask "$CI_API_V4_URL/user" | jq .id) || return
        earlier=$(ask "$notes?sort=asc&per_page=100" | jq --arg head "$head" --argjson own "$own" \
          '[.[] | select(.author.id == $own and (.body | startswith($head)))][0].id // empty') || return
        ask --output /dev/null --data-urlencode body@.refloat-reports/note.md \
          --request "$([ -n "$earlier" ] && echo PUT || echo POST)" "$notes${earlier:+/$earlier}"
      }
      if [ -n "${GITLAB_NOTE_TOKEN:-}" ] && [ -n "${CI_MERGE_REQUEST_IID:-}" ] && [ -s .refloat-reports/comment.md ]; then
        note || echo "The note was not written. GITLAB_NOTE_TOKEN needs the scope api."
      fi
      exit "$status"
  artifacts:
    when: always
    paths: [.refloat-reports/comment.md]
    reports:
      codequality: .refloat-reports/code-quality.json
