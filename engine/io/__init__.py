"""Grids, stacks, tables, the block runner and safe writing."""
