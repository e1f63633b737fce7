"""All the options of reading a table, put together."""

from reducts.discretize.options import Binning
from reducts.formats.options import FileOptions
from reducts.schema.options import CellOptions, Declarations
from reducts.support.options import option, option_group


@option_group
class Treatment(Binning, Declarations, CellOptions):
    """Every option that applies to frames and arrays as well as to files."""

    as_is: bool = option(False, "Take each distinct value as a category: no bins, nothing set aside.", bool)
    ignore_case: bool = option(False, "Merge values that differ only by case.", bool)

    @property
    def changes_nothing(self) -> bool:
        """Whether every column is to stay as it is."""
        return (
            self.as_is
            and self.ignore is self.numeric is self.nominal is self.cuts is None
            and not self.ignore_case
        )


@option_group
class Keyed:
    """Whether a table has a decision."""

    no_target: bool = option(False, "There is no decision: tell all distinct rows apart.", bool)


@option_group
class Reading(Keyed, Treatment, FileOptions):
    """How the table is read."""
