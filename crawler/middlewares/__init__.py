"""The downloader middlewares: robots.txt, identity, the address guard and segmenting."""
