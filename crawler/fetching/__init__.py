"""A leased link on its way through Scrapy, from its request to its end."""
