"""What a parsed page is and says: its type, main text, headline, author and date."""
