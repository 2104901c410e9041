"""What is known and what is next. Free of Scrapy, so that the offline replay can drive it."""
