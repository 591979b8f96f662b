"""Reading the values in a column of text: numbers, dates, booleans and levels."""
