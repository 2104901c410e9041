"""Trains a job's models from its journal, during a crawl or in a replay of one."""
