"""Snow cover from optical imagery (Yang et al. 2023)."""
