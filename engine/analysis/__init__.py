"""What the methods share: sampling, terrain, zones, periods, trends and validation."""
