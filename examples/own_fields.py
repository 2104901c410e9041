"""A subclass that adds its own fields to each relevant page.

scrapy runspider examples/own_fields.py -a seeds=http://127.0.0.1:8765/ -O recipes.jsonl
"""

from crawler.spiders.focused import FocusedSpider


class RecipeSpider(FocusedSpider):
    name = "recipes"
    objects = "examples/ingredients.txt"

    def extract(self, response, item):
        return {
            "method": response.xpath("//h2[.='Method']/following-sibling::p/text()").get(),
            "ingredient_count": len(item["objects"]),
        }
