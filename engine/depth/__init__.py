"""Snow depth from passive microwave brightness temperatures."""
