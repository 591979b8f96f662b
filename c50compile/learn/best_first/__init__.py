"""Binary trees on quantile bins, grown best first and kept in a form that a search can change in place."""
