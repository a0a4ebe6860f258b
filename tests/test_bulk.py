from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from apps.approvals import actions
from apps.approvals.models import Request
from apps.audit.models import Event
from apps.clusters.models import Membership, MirroredObject, Subject, SubjectLedger
from quotaportal import bulk

AWKWARD = 'it\'s 100% "quoted" \\ %s {a,b}\n\N{GRINNING FACE}'


def test_rows_come_back_as_they_were_given_each_with_its_key(db):
    at = datetime(2027, 1, 31, 9, 0, 0, 123456, UTC)
    events = [
        Event(at=at, action="a", request=uuid4(), after={AWKWARD: [10**30, 0.1, None]}, comment=AWKWARD),
        Event(action="b", before={}, comment="null"),
    ]
    bulk.insert(events)
    for event in events:
        assert Event.objects.values().get(pk=event.pk).items() <= vars(event).items()
    assert Event.objects.filter(before__isnull=True).get().action == "a"


def test_a_row_that_exists_keeps_its_key_and_takes_the_new_values(db):
    first, again, other = (MirroredObject(name=name, data=data) for name, data in (("a", [1]), ("a", [2]), ("b", [3])))
    for rows in ([first], [other, again]):
        bulk.insert(rows, unique=["cluster", "kind", "namespace", "name"], update=["data"])
    assert again.pk == first.pk
    assert dict(MirroredObject.objects.values_list("pk", "data")) == {first.pk: [2], other.pk: [3]}


@pytest.mark.parametrize("model", [Request, Subject, SubjectLedger, Membership])
def test_rows_are_read_as_the_orm_reads_them(model, vision, ask, approver):
    actions.approve(ask(reason=AWKWARD, expires_at=timedelta(days=400)).id, actor=approver)
    Subject.objects.update(amounts={AWKWARD: [10**30, 0.1, None]})
    expected = model.objects.order_by("pk").first()

    [row] = bulk.select(model, f"WHERE {model._meta.pk.column} = %s", expected.pk)

    assert vars(row._state) == {"adding": False, "db": "default"}
    assert repr(vars(row) | {"_state": None}) == repr(vars(expected) | {"_state": None})


def test_times_are_read_in_utc_whatever_the_readers_zone(db):
    at = datetime(2027, 7, 1, 9, 0, 0, 123456, UTC)
    bulk.insert([Event(at=at, action="a")])
    with timezone.override("America/Toronto"):
        assert repr(Event.objects.get(action="a").at) == repr(at)
