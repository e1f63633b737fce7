"""Settings under which a small table takes the paths of a hard one."""

from reducts.exact import effort, enumeration, portfolio, state

STAGES = ["Branching", "ConstraintGeneration", "Lagrangian", "Counting", "Components", "CuttingPlanes"]


def starve(monkeypatch):
    """Few conflicts at a time, and every stage at work from the start in the shortest rounds."""
    for name in ("PAIRS", "KEEP", "_FIRST_KEEP"):
        monkeypatch.setattr(state, name, 1)
    for name, value in {"OPENING": 0, "DIRECT_PROOF": 1, "FIRST_SAMPLE": 1 << 30, "MOST_SLOT": 100}.items():
        monkeypatch.setattr(effort, name, value)
    for name, value in {"LISTING_SLICE": 1, "LISTING_PER_PAIR": 1e4, "_BATCH_CELLS": 16}.items():
        monkeypatch.setattr(enumeration, name, value)


def favour(monkeypatch, stage):
    """Give all effort to one stage whenever it has work, so that it must both find and prove the answer."""
    usual = portfolio.Portfolio._deal

    def deal(self, shares, slot):
        for name in (stage, "Lagrangian"):  # HiGHS waits for the relaxation.
            for account in shares:
                if type(account.stage).__name__ == name:
                    return {account: 3}
        return usual(self, shares, slot)

    monkeypatch.setattr(effort, "OPENING", 0)
    monkeypatch.setattr(portfolio.Portfolio, "_deal", deal)
