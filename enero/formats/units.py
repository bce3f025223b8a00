"""Speeds and their units."""


def mixed_units_warning(mlu: float) -> tuple[str, ...]:
    odd = mlu > 100 or 0 < mlu < 1e-4
    return (f"An MLU of {mlu:g} suggests that capacities and volumes differ in unit.",) * odd
