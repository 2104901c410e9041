"""All that learns. Imports neither Scrapy nor the crawler."""
