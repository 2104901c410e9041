"""When a host may be asked, if at all: delays, back-off, robots.txt and private networks."""
