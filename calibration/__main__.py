"""Print the tables of calibration/rates.md, and fail if a claim misses its level or its power."""

import argparse
import sys

from calibration.claim import families, rate
from phonecnn.progress import console
from phonecnn.run.job.assembling import quieten_lightning

known = families()
parser = argparse.ArgumentParser(prog="python -m calibration", description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of: {', '.join(known)}")
names = parser.parse_args().names or list(known)
if unknown := set(names) - set(known):
    parser.error(f"there is no family of claims called {unknown.pop()}")

quieten_lightning()
console.quiet = True
misses: list[str] = []
for name in names:
    print(f"\n### {name.replace('_', ' ').capitalize()}\n")
    print("| claim | level | decoy | false alarms | planted case | power |")
    print("| --- | --- | --- | --- | --- | --- |")
    for claim in known[name]:
        case, trial = claim.planted
        power = rate(trial, claim.seeds)
        missed = {case: power.share < claim.least_power}
        shortfall = f", **under its target of {claim.least_power:.0%}**" * missed[case]
        start, end = f"{claim.says} | {claim.level:.0%}", f"{case} | {power}{shortfall}"
        for decoy, trial in claim.decoys.items():
            alarms = rate(trial, claim.seeds)
            missed[decoy] = alarms.exceeds(claim.level)
            excess = ", **over its level**" * missed[decoy]
            print(f"| {start} | {decoy} | {alarms}{excess} | {end} |", flush=True)
            start = end = "|"
        misses += [f"Missed: {claim.says} ({each})" for each in missed if missed[each]]
sys.exit("\n".join(misses) or None)
