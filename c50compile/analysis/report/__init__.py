"""A model as a web page. `page.report_html` is the way in."""
