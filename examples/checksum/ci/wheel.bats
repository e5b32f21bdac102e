#!/usr/bin/env bats
# wheellock puts the wheel's path in WHEEL, and an environment with the wheel installed first on PATH.

@test "the wheel holds the extension" {
  python -m zipfile -l "$WHEEL" | grep _fletcher
}

@test "the command prints a known checksum" {
  run bash -c 'printf abcde | checksum'
  [ "$output" = c8f0 ]
}
