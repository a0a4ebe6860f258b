"""Visits pages as a person would: reads their text, and sends their forms with what the fields hold."""

from html.parser import HTMLParser

import pytest
from django.test import Client


class Page(HTMLParser):
    def __init__(self, client, response):
        super().__init__()
        self.client, self.response, self.status = client, response, response.status_code
        self.path = response.wsgi_request.get_full_path()
        self.html = response.getvalue().decode()
        self.fields, self.links, self._words, self._open = {}, [], [], None
        self._forms = [(None, {})]  # A fragment has inputs outside any form.
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag in ("td", "th"):
            self._words.append(" ")
        elif tag == "form":
            self._forms.append((attrs.get("action"), {}))
        elif tag == "button" and "name" in attrs:
            self._forms[-1][1][attrs["name"]] = attrs["value"]
        elif tag == "a":
            self.links.append(attrs["href"])
        elif tag == "input" and (attrs.get("type") not in ("checkbox", "radio") or "checked" in attrs):
            self.fields[attrs["name"]] = attrs.get("value", "on" if "checked" in attrs else "")
            self._forms[-1][1][attrs["name"]] = self.fields[attrs["name"]]
        elif tag in ("textarea", "select"):
            self._select, self.fields[attrs["name"]] = attrs["name"], ""
            self._open = attrs["name"] if tag == "textarea" else None
        elif tag == "option" and "selected" in attrs:
            self.fields[self._select] = attrs.get("value", "")
            self._open = None if "value" in attrs else self._select

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        self._words.append(data)
        if self._open:
            self.fields[self._open] += data.removeprefix("\n")

    def __contains__(self, words):
        return words in self.text

    def __repr__(self):
        return f"<{self.status} {self.path}: {self.text}>"

    def send(self, typed=None, *, htmx=False, to=None, **more):
        """Post the page's fields, with these changed. None unticks a box."""
        data = {name: value for name, value in (self.fields | (typed or {}) | more).items() if value is not None}
        headers = {"HX-Request": "true"} if htmx else {}
        return Page(self.client, self.client.post(to or self.path, data, follow=True, headers=headers))

    def press(self, button):
        """Post just the inputs of the first form that has this button."""
        action, data = next(form for form in self._forms if button in form[1])
        return Page(self.client, self.client.post(action, data))

    def open(self, path, **headers):
        return Page(self.client, self.client.get(path, follow=True, headers=headers))


@pytest.fixture
def visit(db):
    def visit(user, path, **headers):
        client = Client()
        if user:
            client.force_login(user)
        return Page(client, client.get(path, follow=True, headers=headers))

    return visit


@pytest.fixture
def review(visit, approver):
    return lambda request, query="": visit(approver, f"/requests/{request.id}/decide/{query}")
