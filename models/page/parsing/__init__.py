"""From HTML to elements, lines and links, with what the markup says about each."""
