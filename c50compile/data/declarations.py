"""Types that the user gives to columns."""


def split_declaration(pair: str) -> tuple[str, str]:
    name, _, kind = pair.rpartition("=")
    return name, kind
