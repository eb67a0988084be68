name: schemalint
description: Check tool schemas against what each provider takes, and annotate the pull request.
inputs:
  args:
    description: Arguments for `schemalint check`, quoted as in a shell. By default the config decides.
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
        ARGS: ${{ inputs.args }}
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/schemalint"
        bin=$(echo "$RUNNER_TEMP"/schemalint/[bS][ic]*)  # bin, or Scripts on Windows
        "$bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH[mcp]"
        "$bin/python" -P -c '
        import os, sys
        from schemalint.__main__ import run
        from schemalint.mcp.resolve import split_command
        sys.argv[1:] = ["check", "--format", "github", *split_command(os.environ["ARGS"])]
        run()'
