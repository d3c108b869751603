"""Following faces through one video. Nothing here is kept, or compared, across videos."""
