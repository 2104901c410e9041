"""The Scrapy project: scheduler, middlewares, pipelines, commands and storage."""
