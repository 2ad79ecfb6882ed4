"""A linear branch for each family of attacks, on a frozen trunk. Fitting them needs no PyTorch."""
