name: wheellock
description: Run a wheellock command, with annotations and a step summary.
inputs:
  command:
    description: The command line after "wheellock", such as "lock --check". It is split as a shell would, never run by one.
    required: true
  working-directory:
    description: The project's folder.
    default: .
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.13"
        update-environment: false
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        WHEELLOCK_COMMAND: ${{ inputs.command }}
      run: |
        printf '%s' "$WHEELLOCK_COMMAND" | xargs printf '%s\0' >"$RUNNER_TEMP/wheellock-arguments"
        arguments=()
        while IFS= read -r -d '' word; do arguments+=("$word"); done <"$RUNNER_TEMP/wheellock-arguments"
        bash "$GITHUB_ACTION_PATH/tools/run" "${arguments[@]}" --format github
