"""Which language a reader gets. Pages follow the setting, or else the browser. REST follows Accept-Language alone."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.cache import patch_vary_headers
from django.utils.translation.trans_real import parse_accept_lang_header

from quotaportal.core import i18n
from quotaportal.core.i18n import ENGLISH, LANGUAGES
from quotaportal.core.values.catalog import Resource

from .models import User

COOKIE_SECONDS = 365 * 24 * 60 * 60


def language_of(user: User) -> str:
    """For someone who is not here, as when a mail is written."""
    return next((each for each in (user.language, user.browser_language) if each in LANGUAGES), ENGLISH)


def set_language(user: User, language: str) -> None:
    user.language = language
    user.save(update_fields=["language"])


def set_cookie(response: HttpResponse, language: str) -> None:
    """The cookie holds the choice while nobody is signed in. An empty one leaves it to the browser."""
    where: dict[str, Any] = {"path": settings.SESSION_COOKIE_PATH, "secure": settings.SESSION_COOKIE_SECURE}
    response.set_cookie(settings.LANGUAGE_COOKIE_NAME, language, COOKIE_SECONDS, httponly=True, samesite="Lax", **where)


def titles_of(resource: Resource) -> dict[str, str]:
    titles = {}
    for language in LANGUAGES:
        with translation.override(language):
            titles[language] = resource.title
    return titles


def _asked_for(http: HttpRequest) -> str:
    chosen = http.COOKIES.get(settings.LANGUAGE_COOKIE_NAME, "")
    if chosen in LANGUAGES and not http.path_info.startswith("/api/"):
        return chosen
    for tag, weight in parse_accept_lang_header(http.headers.get("Accept-Language", "")):
        with suppress(LookupError):
            if weight:
                return translation.get_supported_language_variant(tag)
    return ENGLISH


def follow_visitor(http: HttpRequest) -> None:
    """Speak the language that the visitor has chosen. If they have none, note their browser's."""
    if not isinstance(user := http.user, User):
        return
    if user.language in LANGUAGES:
        translation.activate(user.language)
    elif "Accept-Language" in http.headers and user.browser_language != (asked := _asked_for(http)):
        user.browser_language = asked
        user.save(update_fields=["browser_language"])


class LanguageMiddleware:
    """A download is written after this has returned, and so in English."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, http: HttpRequest) -> HttpResponse:
        with translation.override(_asked_for(http)):
            response = self.get_response(http)
            response.setdefault("Content-Language", ENGLISH if response.streaming else i18n.language())
        patch_vary_headers(response, ["Accept-Language"])
        return response

    def process_view(self, http: HttpRequest, view: Any, *_arguments: Any) -> None:
        if getattr(view, "login_required", True):
            follow_visitor(http)
