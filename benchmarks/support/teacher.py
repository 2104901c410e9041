"""A simulated language model: an OpenAI-compatible server that looks its labels up."""

import json

from benchmarks.support.web import Web


class SimulatedTeacher(Web):
    """`reply` takes the page of a call, with its `url`, `title` and `text`, and returns a text."""

    def __init__(self, reply):
        super().__init__(fallback=self._complete)
        self.base_url = f"{self.url}/v1"
        self.asked = []
        self._reply = reply

    def _complete(self, target):
        self.asked.append(json.loads(json.loads(self.hits[-1].body)["messages"][-1]["content"]))
        return json.dumps({"choices": [{"message": {"content": self._reply(self.asked[-1])}}]})
