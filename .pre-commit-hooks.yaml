# Any file may be an input or name a Python, and both checks are quick, so they always run.
- id: wheellock-lock-check
  name: wheellock lock --check
  description: Fail when a lock is stale.
  entry: wheellock lock --check
  language: python
  always_run: true
  pass_filenames: false
- id: wheellock-python-check
  name: wheellock python check
  description: Fail when a file disagrees with the project's Pythons.
  entry: wheellock python check
  language: python
  always_run: true
  pass_filenames: false
