"""Training models on a user's table, and the recipes of the shipped nets."""
