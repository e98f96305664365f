"""The first few seeds of `make calibrate`."""

import pytest

from calibration.claim import Rate, families, rate

CLAIMS = {f"{name}: {claim.says}": claim for name, own in families().items() for claim in own}
DECOYS = [(name, decoy) for name, claim in CLAIMS.items() for decoy in claim.decoys]


@pytest.mark.parametrize(("name", "decoy"), DECOYS)
def test_a_decoy_does_not_earn_the_claim(name, decoy):
    claim = CLAIMS[name]
    alarms = rate(claim.decoys[decoy], claim.quick_seeds)
    assert not alarms.exceeds(claim.level), alarms
    assert Rate(alarms.tried, alarms.tried).exceeds(claim.level), "too few tries to fail"


@pytest.mark.parametrize("name", CLAIMS)
def test_the_planted_case_earns_the_claim(name):
    claim = CLAIMS[name]
    power = rate(claim.planted[1], claim.quick_seeds)
    misses = Rate(power.tried - power.made, power.tried)
    assert power.made
    assert not misses.exceeds(1 - claim.least_power), power


def test_a_rate_exceeds_its_level_only_beyond_chance():
    # Of 100 tries at 5%, 11 or more succeed with p = 0.011, and 12 or more with p = 0.004.
    assert not Rate(11, 100).exceeds(0.05)
    assert Rate(12, 100).exceeds(0.05)
