name: wheellock
description: Run a wheellock command, with annotations and a step summary.
inputs:
  command:
    description: >-
      The command line after "wheellock", such as "verify dist/*.whl". Quotes and wildcards work as in a shell, but
      no shell runs it, and a backslash is an ordinary character.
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
        # Quotes group words, and wildcards outside them are expanded. A backslash is kept, as Windows paths need.
        piece="^(\"([^\"]*)\"|'([^']*)'|([^[:space:]\"']+)|[[:space:]]+)"
        rest="${WHEELLOCK_COMMAND//$' \\\n'/ } " word='' pattern='' wild='' arguments=()
        while [[ $rest =~ $piece ]]; do
          found=${BASH_REMATCH[0]} quoted=${BASH_REMATCH[2]}${BASH_REMATCH[3]} bare=${BASH_REMATCH[4]}
          rest=${rest:${#found}}
          if [[ $found != [[:space:]]* ]]; then
            word+=$quoted$bare
            pattern+=$(printf '%s' "$quoted" | sed 's|\\|/|g; s|[[*?]|[&]|g')${bare//\\//}
            [[ $bare != *[*?[]* ]] || wild=yes
            continue
          fi
          matches=()
          # shellcheck disable=SC2206 # With no IFS, this only expands wildcards.
          if [ -n "$wild" ]; then IFS=''; shopt -s nullglob; matches=($pattern); unset IFS; fi
          if [ ${#matches[@]} != 0 ]; then
            arguments+=("${matches[@]}")
          elif [ -n "$word" ]; then
            arguments+=("$word")
          fi
          word='' pattern='' wild=''
        done
        if [ -n "$rest" ]; then echo "::error::The command has a quote that is never closed."; exit 2; fi
        bash "$GITHUB_ACTION_PATH/tools/run" "${arguments[@]}" --format github
