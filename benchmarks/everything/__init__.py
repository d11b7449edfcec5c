"""Every feature, through every interface."""
