"""The options that try an exact answer on held-out rows."""

from reducts.predict.options import Validation
from reducts.support.options import option, option_group


@option_group
class Trial(Validation):
    """How the columns are scored on new rows."""

    evidence: bool = option(False, "Also say whether the columns hold on new rows.", bool)


@option_group
class CommandTrial(Validation):
    """How the columns are scored on new rows.

    A command can afford the wait, so here they are by default.
    """

    evidence: bool = option(True, "Also say whether the columns hold on new rows.", bool)
