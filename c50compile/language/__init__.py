"""The `.c50` text: from a file to a Definition, and back."""
