"""Documents other than HTML: which are read, and the process that reads PDFs."""
