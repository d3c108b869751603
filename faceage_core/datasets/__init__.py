"""From label tables and folders to what estimators take."""
