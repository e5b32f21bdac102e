"""Which pins have advisories (``auditing.py``), and the moves that clear them (``fixing.py``)."""
