"""What every part needs: errors, limits, notices, atomic files, templates, compiling with Numba."""
