"""The report builder and its plots."""
