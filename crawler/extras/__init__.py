"""Optional parts. The rest of the package never imports them: settings name them."""
