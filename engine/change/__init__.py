"""Daily SWE change with a Siamese U-Net."""
