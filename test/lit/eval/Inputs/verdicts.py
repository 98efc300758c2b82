"""Fails unless just the functions named `wrong...` and `uses...` fail in a report, causes first."""

import json
import sys

witnesses = json.load(sys.stdin)["witnesses"]
names = [witness["name"] for witness in witnesses]
for witness in witnesses:
    expected = "failed" if witness["name"].startswith(("wrong", "uses")) else "passed"
    if witness["status"] != expected:
        sys.exit(f"not {expected}: {witness}")
if names.index("usesMember(_:_:)") < names.index("wrongMember(_:)"):
    sys.exit("a caller comes before its cause")
