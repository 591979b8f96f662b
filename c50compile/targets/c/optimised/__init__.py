"""The printer that gives up reading for flash or speed, and that can blend and average without doubles."""
