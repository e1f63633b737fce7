"""A panel of markers as a table, for the terminal and for the page alike."""

from collections.abc import Sequence

from reducts.report.sentences import Grid, percent
lazy from reducts.tables.markers import Marker

_HEADERS = ("marker", "chromosome", "position", "alleles", "call rate", "minor allele", "heterozygous")


def grid(markers: Sequence[Marker]) -> Grid:
    """Without the columns that the input says nothing of."""
    lines = [
        (
            marker.name,
            marker.chromosome or "",
            "" if marker.position is None else str(marker.position),
            "/".join(marker.alleles),
            percent(marker.call_rate),
            percent(marker.allele_frequency),
            percent(marker.heterozygosity) * any(other.heterozygosity for other in markers),
        )
        for marker in markers
    ]
    shown = [place for place in range(len(_HEADERS)) if any(line[place] for line in lines)]
    return tuple(_HEADERS[place] for place in shown), [tuple(line[p] for p in shown) for line in lines]
