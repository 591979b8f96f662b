"""PMML, the Data Mining Group's format: versions 3.2 to 4.4 are read, and 4.4 is written."""
