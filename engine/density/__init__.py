"""Snow density and water equivalent (Wang et al. 2023)."""
