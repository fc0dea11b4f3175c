"""The synthetic sample data: one winter in an invented mountain range."""
