"""The crawl policy of the slides."""

from models.value.yafc.policy import Yafc

__all__ = ["Yafc"]
