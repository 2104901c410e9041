"""A simulated language model: an OpenAI-compatible server that looks its answers up."""

import json

from benchmarks.support.web import Web


class SimulatedTeacher(Web):
    """`reply` takes the page of a call, with its `url`, `title` and `text`, and returns a text.

    `imagine` takes the instruction with the topic, and returns `wanted` and `unwanted` pages.
    """

    def __init__(self, reply, imagine=lambda instruction: {}):
        super().__init__(fallback=self._complete)
        self.base_url = f"{self.url}/v1"
        self.asked = []
        self._reply, self._imagine = reply, imagine

    def _complete(self, target):
        system, user = (m["content"] for m in json.loads(self.hits[-1].body)["messages"])
        if user.startswith("{"):
            self.asked.append(json.loads(user))
            content = self._reply(self.asked[-1])
        else:
            content = f"Here they are:\n```json\n{json.dumps(self._imagine(system))}\n```"
        return json.dumps({"choices": [{"message": {"content": content}}]})
