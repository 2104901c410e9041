"""Runs the JavaScript of pages in Chromium, whose requests all go through the crawl."""
