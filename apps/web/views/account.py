"""One's own password, settings and API tokens."""

from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from apps.accounts import tokens
from apps.accounts.actions import save_account
from apps.accounts.languages import set_cookie, set_language
from apps.accounts.passwords import TooManyAttempts, check_password
from apps.accounts.times import set_time_zone
from apps.notifications.audiences import set_muted
from apps.web.forms.account import PasswordForm, SettingsForm, TokenForm
from apps.web.views.repeats import acts_every_time, once
from quotaportal.core.errors import Forbidden, Invalid
from quotaportal.siteconfig import site

from .base import SignedIn, form_page


@sensitive_post_parameters()
@form_page
def change_password(http: SignedIn) -> HttpResponse:
    if not http.user.has_usable_password():
        raise Forbidden(_("This account does not sign in with a password."))
    form = PasswordForm(http.POST or None)
    if form.is_valid():
        try:
            if not check_password(http, http.user.email, form.cleaned_data["current"]):
                raise Invalid({"current": _("This is not your current password.")})
            user = save_account(http.user.email, actor=http.user, password=form.cleaned_data["password"])
        except (Invalid, TooManyAttempts) as error:
            form.refuse(error)
        else:
            update_session_auth_hash(http, user)
            user.sendings.all().delete()  # Or an earlier change, sent again, would pass for done.
            messages.success(http, _("Your password is changed, and your other sessions are signed out."))
            return redirect("home")
    return render(http, "web/password.html", {"form": form}, status=form.status)


@acts_every_time
@form_page
def settings(http: SignedIn) -> HttpResponse:
    form = SettingsForm(http.user, http.POST or None)
    if form.is_valid():
        set_time_zone(http.user, form.cleaned_data["time_zone"])
        set_muted(http.user, form.muted)
        set_language(http.user, form.cleaned_data["language"])
        messages.success(http, _("Your settings are saved."))
        set_cookie(response := redirect("settings"), http.user.language)
        return response
    return render(http, "web/settings.html", {"form": form, "sends_mail": bool(site().mail)}, status=form.status)


@never_cache
@form_page
def api_tokens(http: SignedIn) -> HttpResponse:
    """A new token is in the answer to the POST alone: a redirect would need it stored somewhere."""
    form, context = TokenForm(http.user, http.POST or None), {}

    def create() -> str:
        name, scopes, days = (form.cleaned_data[field] for field in ("name", "scopes", "days"))
        end = timezone.now() + timedelta(days)
        token, context["secret"] = tokens.create(actor=http.user, name=name, scopes=scopes, expires_at=end)
        return token.prefix

    if form.is_valid():
        with form.showing_refusal():
            context["created"] = once(http, create)
            form = TokenForm(http.user)
    page = {"form": form, "tokens": tokens.tokens_of(http.user), **context}
    return render(http, "web/tokens.html", page, status=400 if form.errors else 200)


@require_POST
def revoke_token(http: SignedIn, token_id: UUID) -> HttpResponse:
    if not http.user.tokens.filter(id=token_id, revoked_at__isnull=False).exists():  # As from another tab.
        tokens.revoke(token_id, actor=http.user)
    messages.success(http, _("The token is revoked."))
    return redirect("tokens")
