# shellcheck shell=bash
# Sourced by tools/run and tools/test: makes .venv from the project's own hashed lock, once for each version of it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
case $(uname -s) in
  Linux) platform=linux_x86_64 scripts=$venv/bin ;; # The hashes cover every architecture's files.
  Darwin) platform=macos_arm64 scripts=$venv/bin ;;
  *) platform=windows_amd64 scripts=$venv/Scripts ;;
esac

lock_for() {
  local slug
  slug=$("$1" -c 'import sys; sys.stdout.write("%d_%d" % sys.version_info[:2])' 2>/dev/null) &&
    ls "$root/locks/requirements_${slug}_$platform.txt" 2>/dev/null
}

fingerprint() {
  echo "$root ${PYTHON:-}" | cat - "$root/pyproject.toml" "$root"/locks/*"$platform.txt" | cksum
}

make_environment() {
  local python lock=
  for python in ${PYTHON:+"$PYTHON"} python3 python python3.{20..11}; do
    lock=$(lock_for "$python") && break
    [ -z "${PYTHON:-}" ] || break
  done
  if [ -z "$lock" ]; then
    echo "No Python that has a lock in locks/ was found. Put Python 3.11 or later on PATH, or name it in PYTHON." >&2
    exit 3
  fi
  echo "Making .venv from ${lock#"$root"/} ..." >&2
  "$python" -m venv --clear "$venv"
  local install=("$scripts/python" -m pip install --quiet --disable-pip-version-check)
  "${install[@]}" --require-hashes --requirement "$lock" >&2
  "${install[@]}" --no-deps --no-build-isolation --editable "$root" >&2
  # Where Python may not write bytecode as it goes, each start would compile the source again.
  "$scripts/python" -m compileall -q "$root/tools/wheellock" >&2
  fingerprint >"$venv/fingerprint"
}

[ "$(cat "$venv/fingerprint" 2>/dev/null)" = "$(fingerprint)" ] || make_environment
