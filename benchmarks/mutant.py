"""Scrubjay with one safeguard cut out, to show that the chaos run's checker notices.

python -m benchmarks.mutant dedupe|fencing COMMAND
"""

import sys

from scrubjay.cli import main
from scrubjay_queue import scripts

CUTS = {
    "dedupe": (("accept",), "then return 'duplicate' end", "then end"),
    "fencing": (
        ("save", "begin"),
        "if holder ~= token then return nil end",
        "if holder ~= token then return prefix .. 'unfenced' end",
    ),
}

if __name__ == "__main__":
    names, old, new = CUTS[sys.argv.pop(1)]
    whole = scripts.source
    assert all(old in whole(name) for name in names)
    scripts.source = lambda name: whole(name).replace(old, new) if name in names else whole(name)
    main()
