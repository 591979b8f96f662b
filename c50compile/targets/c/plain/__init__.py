"""The default printer: C that reads as the model does."""
