"""Direct grants, the queue and pools, from the command line."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.approvals.models import Request
from tests.cli.client import lines
from tests.fixtures.mirror import GPU


@pytest.fixture
def seats(configure, mirror, tmp_path):
    configure(sizes={"course": {"title": "Course seat", "resources": {GPU: "3"}, "days": 90}})
    mirror.profiles(["a", "b", "c", "d"])

    def write(text):
        (tmp_path / "seats.csv").write_text(text, "utf-8-sig")
        return ["grant", "-f", tmp_path / "seats.csv", "--reason", "A course"]

    return write


def test_bad_rows_stop_no_other_and_a_retry_makes_no_duplicates(cli, seats, admin):
    text = "Spring;;;\nProfile;Size;GPUs;Expires at\nA;Course seat;;\nb;;4;04/05/2099\nnobody;course;;\nc;;5;\n"
    grant = seats(text + "x" * 300 + ";course;;\n")

    tried = lines(cli(admin, *grant, "--dry-run", code=1))
    assert f"3 test a {GPU}=2->3 90 days after its start would be granted" in tried
    assert not Request.objects.exists()

    first = cli(admin, *grant, code=1)
    assert "failed: Row 4, column expires_at: “04/05/2099” could be" in first.stdout
    assert "5 test nobody - - failed: There is no such" in lines(first)[3]
    assert "Row 7, column profile: Use at most 253" in first.stdout
    assert "3 of 5 failed" in first.stderr

    again = json.loads(cli(admin, *seats(text.replace("04/05/2099", "").replace("nobody", "d")), "-ojson").stdout)
    assert [(each["row"], bool(each["request"])) for each in again["results"]] == [(3, 0), (4, 1), (5, 1), (6, 0)]
    assert sorted(Request.objects.values_list("subject__name", "granted")) == [
        (name, {GPU: amount}) for name, amount in zip("abcd", "3453", strict=True)
    ]


def test_a_batch_is_listed_awaited_extended_and_revoked(cli, seats, admin, ask):
    ask()
    late = cli(admin, "grant", "a", "B", "--size=course", "-mA course", "--timeout=0.3s", code=4)
    batch = late.stdout.split()[-1]
    assert "Waiting for the batch: 2 approved" in late.stderr
    assert len(lines(cli(admin, "requests", "--batch", f"https://quota.example.org/batches/{batch}/"))) == 4

    grants = Request.objects.filter(batch=batch)
    cli(admin, "extend-batch", batch, "--for=120d", "-mLonger")
    assert {(each.expires_at - each.started_at).days for each in grants.all()} == {120}
    cli(admin, "revoke-batch", batch, "-mOver")
    assert {each.status for each in grants.all()} == {"revoked"}
    assert "no open grant" in cli(admin, "revoke-batch", batch, "-mOver").stderr


@pytest.mark.parametrize(("status", "code"), [("applied", 0), ("revoked", 3)])
def test_a_wait_for_a_batch_ends_with_its_outcome(cli, seats, admin, monkeypatch, status, code):
    def meanwhile(_seconds):
        Request.objects.update(status=status, **{"ended_at" if code else "applied_at": timezone.now()})

    monkeypatch.setattr("quotaportal.cli.request_status.time.sleep", meanwhile)
    assert f"{status}: " in cli(admin, "grant", "a", f"{GPU}=4", "-mNow", "--wait", code=code).stdout


def test_a_grant_is_amended_reclaimed_and_given_back(cli, admin, requester):
    made = cli(admin, "grant", "vision", f"{GPU}=8", "--for=30d", "-mA deadline", "-ojson")
    grant = json.loads(made.stdout)["results"][0]["request"]["id"]

    amended = lines(cli(admin, "amend", grant, f"{GPU}=10", "--permanent", "-mMore"))
    assert {f"Granted: {GPU}=10", "Ends: never"} <= set(amended)
    assert "either --at or --in" in cli(admin, "reclaim", grant, "--at=2999-01-01", "--in=0s", "-mBoth", code=2).stderr
    assert f"to {GPU}=4 at" in cli(admin, "reclaim", grant, f"{GPU}=4", "--in=7d", "-mNeeded").stdout
    assert timedelta(days=6) < Request.objects.get().reclaim_at - timezone.now() < timedelta(days=7)
    assert f"{grant} approved {GPU}=6 never" in lines(cli(requester, "give-back", "vision", f"{GPU}=6"))
    assert "no namespace other" in cli(requester, "give-back", "other", f"{GPU}=6", code=1).stderr


def test_a_request_is_assigned_questioned_and_answered(cli, configure, requester, approver):
    configure(request_fields={"cost_centre": {"pattern": "[0-9]{6}"}})
    asking = ["request", "vision", f"{GPU}=8", "-mA larger model"]
    assert "cost_centre" in cli(requester, *asking, "--field=cost_centre=12", code=2).stderr
    assert "Fields: cost_centre=123456" in lines(cli(requester, *asking, "--field", "cost_centre=123456"))
    asked = Request.objects.get().id

    assert f"Assignee: {approver.email}" in lines(cli(approver, "assign", asked, "me"))
    assert str(asked) in cli(approver, "requests", "--assignee=me", "--search=larger").stdout
    assert not cli(approver, "requests", "--search=smaller").stdout
    assert "Assignee" not in cli(approver, "assign", asked, "none").stdout

    cli(approver, "ask", asked, "-mWould four do?")
    assert f"Question: {approver.email}: Would four do?" in lines(cli(requester, "show", asked))
    assert "pending. An approver has asked" in cli(requester, "wait", asked, "--timeout=0.1s", code=4).stderr
    cli(requester, "comment", asked, "-mNo")
    assert "Waits for: An approver." in lines(cli(requester, "show", asked))


def test_a_member_sees_the_pool_and_waits_for_room(cli, pool, requester, approver):
    pool.grant("a", 8, 7)
    assert f"test north {GPU} 12 12 0 0" in lines(cli(requester, "pools"))
    assert [line.split()[-3:] for line in lines(cli(requester, "calendar", "North"))[1:3]] == [
        ["12", "12", "0"],
        ["12", "6", "6"],
    ]

    def ask(name, gpus, *more):
        return json.loads(
            cli(requester, "request", name, f"{GPU}={gpus}", "--for=2d", "-mA run", "-ojson", *more).stdout
        )

    booked, dateless = ask("b", 6)["id"], ask("c", 9, "--when-free")["id"]
    assert "There is room from" in cli(approver, "approve", booked, code=1).stderr
    assert "as soon as there is room, booked for" in cli(approver, "approve", booked, "--when-free").stdout
    shown = lines(cli(approver, "approve", dateless))
    assert {"Starts: as soon as there is room", "Ends: 2 days after its start"} <= set(shown)
    assert "no date is in sight" in cli(requester, "wait", dateless, "--timeout=0.1s", code=4).stderr


def test_a_file_in_french_is_read(cli, seats, admin):
    cli(admin, *seats("profile;Stockage;Pods;Requêtes de CPU\na;7,5 To;1\u202f200;80,5\n"))
    assert Request.objects.get().granted == {"requests.storage": "7500G", "pods": "1200", "requests.cpu": "80500m"}
