"""A file that puts columns in groups, or items in scales: one line for each member."""

from os import PathLike, fspath

from reducts.formats.files import as_source
from reducts.options.reading import Reading
from reducts.schema.encode_cells import distinct_cells
from reducts.schema.spelling import tidied
from reducts.support.errors import InputError


def read_memberships(path: str | PathLike[str], member: str, group: str) -> dict[str, list[str]]:
    """The members of each group, from the columns with these two headings. Others may stand beside them."""
    source = as_source(fspath(path), Reading(header=True)).verbatim()
    headings = [name.casefold().removesuffix("s") for name in source.names]
    if member not in headings or group not in headings:
        raise InputError(f"{path} needs two columns, headed {member!r} and {group!r}")
    members, names = (
        tidied(["" if cells[i] is None else cells[i] for i in ids])
        for cells, ids in distinct_cells(source, [headings.index(member), headings.index(group)])
    )
    groups: dict[str, list[str]] = {}
    for own, name in dict.fromkeys(zip(members, names, strict=True)):
        if name and not own:
            raise InputError(f"{path} has a line for the {group} {name!r} without its {member}")
        if name:  # A member without one stands alone.
            groups.setdefault(name, []).append(own)
    if not groups:
        raise InputError(f"{path} names no {group}")
    return groups
