import pytest

from apps.accounts import tokens
from apps.accounts.actions import save_account
from apps.accounts.models import Token
from apps.audit.models import Event
from quotaportal.core.errors import Invalid, NotFound
from tests.fixtures.cluster import later


def test_a_token_works_until_it_expires_is_revoked_or_loses_its_account(requester, outsider):
    made = [tokens.create(actor=requester, name="ci", scopes=["read"], expires_at=later(days=1)) for _ in range(3)]
    (expired, _), (revoked, _), (good, text) = made
    Token.objects.filter(id=expired.id).update(expires_at=later(seconds=-1))
    tokens.revoke(revoked.id, actor=requester)
    with pytest.raises(NotFound):
        tokens.revoke(good.id, actor=outsider)

    assert [tokens.authenticate(text) for _, text in made] == [None, None, good]
    assert tokens.authenticate(good.prefix + "_" + "0" * 48) is None
    assert text[-48:] not in str([*Token.objects.values(), *Event.objects.values()])
    save_account(requester.email, actor="test", active=False)
    assert tokens.authenticate(text) is None


@pytest.mark.parametrize(("scopes", "days", "field"), [(["decide"], 1, "scopes"), (["read"], 9, "expires_at")])
def test_a_token_cannot_make_a_stronger_one(requester, scopes, days, field):
    parent, _ = tokens.create(actor=requester, name="ci", scopes=["read", "tokens"], expires_at=later(days=7))
    with pytest.raises(Invalid) as error:
        tokens.create(actor=requester, name="more", scopes=scopes, expires_at=later(days=days), parent=parent)
    assert list(error.value.fields) == [field]


def test_revoking_a_token_revokes_those_made_with_it(requester):
    token, end, texts = None, later(days=1), []
    for _ in range(3):
        token, text = tokens.create(actor=requester, name="ci", scopes=["tokens"], expires_at=end, parent=token)
        texts.append(text)
    tokens.revoke(token.parent.parent.id, actor=requester)
    assert not any(map(tokens.authenticate, texts))
