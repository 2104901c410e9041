"""The filter and the detector as plain classes, without Scrapy: python -m examples.plain_python"""

from pathlib import Path

from examples.sample_web import pages
from models.lsod import ObjectDetector
from models.page import segment
from models.topic import TopicFilter

web = {path: segment(html) for path, html in pages().items()}
recipes = [page for path, page in web.items() if path.endswith("-recipe")]
sport = [page for path, page in web.items() if path.startswith("/sport/")]
unseen = [recipes.pop(), sport.pop(0)]

topic = TopicFilter().fit(examples=recipes[:10], counterexamples=sport[:10])
print("On topic:", [bool(verdict) for verdict in topic.predict(unseen)])

lines = Path(__file__).with_name("ingredients.txt").read_text().splitlines()[1:]
detector = ObjectDetector().fit(lines)
print("Has ingredients:", [bool(verdict) for verdict in detector.predict(unseen)])
