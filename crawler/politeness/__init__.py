"""When a host may be asked, and whether at all: delays, back-off, robots.txt and private networks."""
