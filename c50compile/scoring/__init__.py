"""The library's own fast scorer: kernels that run a plan on blocks of rows."""
