"""The jinja2 templates: one folder per target, and the report."""
