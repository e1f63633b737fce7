"""The options that say how measurements are cut."""

import csv
from collections.abc import Mapping, Sequence
from typing import Any

from reducts.support.errors import InputError
from reducts.support.options import option, option_group

BINNINGS = ("supported", "discernibility", "frequency", "width", "mdlp")
USUAL_BINS = 3  # of equal frequency or width
MOST_BINS = 250


def _parse_cuts(typed: Sequence[str]) -> dict[str, list[str]]:
    pairs = [text.rpartition("=") for text in typed]
    if not all(name for name, _, _ in pairs):
        raise InputError("write cuts as COLUMN=CUT,CUT, for example --cuts age=18,65")
    return {name: next(csv.reader([cuts]), []) for name, _, cuts in pairs}


@option_group
class Binning:
    """How continuous columns become intervals."""

    binning: str | None = option(
        None, "How to place cuts. By default supported, or frequency with --bins.", str, choices=BINNINGS
    )
    bins: int | None = option(
        None, "The most intervals for a continuous column.", int, minimum=2, maximum=MOST_BINS
    )
    cuts: Mapping[str, Sequence[Any]] | None = option(
        None, "Your own cuts, as in age=18,65.", list[str], metavar="COLUMN=CUTS", parse=_parse_cuts
    )
