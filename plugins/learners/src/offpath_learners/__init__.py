"""Other ways to learn a scene. They compile to arrays, so their models run without them."""

from collections.abc import Callable

import offpath


@offpath.hookimpl
def register_components(register: Callable[[type], None]) -> None:
    from offpath_learners.cross_validated import CrossValidated
    from offpath_learners.density_regions import DensityRegions
    from offpath_learners.variable_order import VariableOrder

    register(DensityRegions)
    register(VariableOrder)
    register(CrossValidated)
