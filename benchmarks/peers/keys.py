# /// script
# dependencies = ["desbordante==2.5.0", "pandas"]
# ///
"""Desbordante's HPIValid or HyFD, from a CSV file to the answer: keys.py FILE keys|dependencies"""

import sys

import desbordante
from harness import report


def job(path, wants_keys):
    search = desbordante.ucc.algorithms.HPIValid() if wants_keys else desbordante.fd.algorithms.HyFD()
    search.load_data(table=(path, ",", True))
    search.execute()
    return {"count": len(search.get_uccs() if wants_keys else search.get_fds())}


if __name__ == "__main__":
    report(lambda: job(sys.argv[1], sys.argv[2] == "keys"))
