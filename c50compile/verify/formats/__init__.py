"""Running other tools' formats in their own engines, each as a separate program."""
