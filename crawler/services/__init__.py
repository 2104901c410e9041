"""Clients of the services that the user names: search engines and a language model."""
