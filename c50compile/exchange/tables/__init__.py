"""Decision tables, as sheets and as DMN."""
