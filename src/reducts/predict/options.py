"""The options of the predictive selection and of held-out evidence."""

from reducts.support.options import option, option_group


@option_group
class Size:
    """How many columns the predictive selection keeps."""

    n_features_to_select: int | None = option(
        None, "Keep this many columns. By default held-out rows decide.", int, minimum=1
    )


@option_group
class Validation:
    """How the accuracy is measured."""

    folds: int = option(5, "Folds of the cross-validation; 0 skips it.", int, minimum=0)
