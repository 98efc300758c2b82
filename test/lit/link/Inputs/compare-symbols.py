"""compare-symbols.py SIL OBJECT: the witness symbols that we compute are those that `nm` shows."""

import json
import re
import subprocess
import sys

sil, object_file = sys.argv[1:]
listing = json.loads(subprocess.check_output(["witness-opt", "list", "--json", sil]))
table = subprocess.check_output(["nm", object_file], encoding="utf-8")
found = re.findall(r"(\w) (\S+WJ[frdl][SU]+p[SU]+r)$", table, re.MULTILINE)

theirs = {(symbol, kind != "U") for kind, symbol in found}
ours = {(witness["symbol"], witness["definition"]) for witness in listing["witnesses"]}
# The object has no reference to a declaration whose last use was removed.
unused = {(symbol, defined) for symbol, defined in ours - theirs if symbol and not defined}
for symbol, _ in sorted(theirs - ours):
    print(f"only in {object_file}: {symbol}")
for symbol, _ in sorted(ours - theirs - unused, key=str):
    print(f"only from {sil}: {symbol}")
print(f"{len(ours & theirs)} equal, {len(unused)} unused")
sys.exit(ours - unused != theirs)
