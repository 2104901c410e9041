"""The downloader middlewares, from robots.txt and the address guard to rendering."""
