"""Reading and writing images, label tables, result tables and model files."""
