"""``release pin``, and the gate with the rules that span locks, wheels and Pythons."""
