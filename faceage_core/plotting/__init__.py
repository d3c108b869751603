"""Every figure and annotated copy."""
