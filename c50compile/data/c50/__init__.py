"""The text files of C5.0 and See5 that describe and hold data."""
