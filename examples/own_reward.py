"""Your own idea of what a page is worth. It steers the crawl; the filter still says what is kept.

focused crawl -s FOCUS_REWARD=examples.own_reward.prefer_soup ...
"""


def prefer_soup(item):
    return item["score"] if "soup" in item["title"].lower() else 0.1 * item["score"]
