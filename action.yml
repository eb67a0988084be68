name: schemalint
description: Check tool schemas against what each provider takes, and a pull request against its base.
inputs:
  args:
    description: Arguments for `schemalint check`, quoted as in a shell. By default the config decides.
    default: ""
  diff:
    description: Whether to run `schemalint diff` where there is a base to compare with.
    default: "true"
  diff-args:
    description: Arguments for `schemalint diff`, such as paths or --accept, quoted as in a shell.
    default: ""
  base:
    description: The revision to compare with. By default, the base of the pull request.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/schemalint"
        bin=$(echo "$RUNNER_TEMP"/schemalint/[bS][ic]*)  # bin, or Scripts on Windows
        "$bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH[mcp]"
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        DIFF: ${{ inputs.diff }}
        DIFF_ARGS: ${{ inputs.diff-args }}
        BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      run: |
        bin=$(echo "$RUNNER_TEMP"/schemalint/[bS][ic]*)
        status=0

        # The first argument is the user's own, as one string. The rest come before it.
        schemalint() {
          "$bin/python" -P -c '
        import sys
        from schemalint.__main__ import run
        from schemalint.mcp.resolve import split_command
        sys.argv[1:] = [*sys.argv[2:], *split_command(sys.argv[1])]
        run()' "$@"
        }

        # Annotates, adds to the summary, and keeps the worst exit status.
        report() {
          local own=0
          schemalint "$@" --format github || own=$?
          status=$((own > status ? own : status))
          local summary
          summary=$(schemalint "$@" --format markdown 2> /dev/null) || true
          printf '%s\n\n' "${summary:-\`schemalint $2\` could not run. The log says why.}" >> "$GITHUB_STEP_SUMMARY"
        }

        report "$ARGS" check

        base=${BASE:-$EVENT_BASE}
        if [ "$DIFF" != false ] && [ -n "$base" ]; then
          # The checkout is the pull request merged into its branch, which may have moved on.
          if [ -z "$BASE" ] && [ "$GITHUB_EVENT_NAME" = pull_request ] \
            && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
            base=$(git cat-file commit HEAD | awk '$1 == "parent" && !seen++ { print $2 }')
          fi
          if ! git rev-parse --quiet --verify --end-of-options "$base^{commit}" > /dev/null; then
            depth=$([ "$(git rev-parse --is-shallow-repository)" = true ] && echo --depth=1 || true)
            if git fetch --quiet --no-tags $depth --end-of-options origin "${base#origin/}"; then
              base=$(git rev-parse FETCH_HEAD)
            fi
          fi
          # A whole hash that is also in the environment would be masked as a secret.
          [ -n "$BASE" ] || base=${base:0:12}
          report "$DIFF_ARGS" diff --base "$base"
        fi
        exit $status
