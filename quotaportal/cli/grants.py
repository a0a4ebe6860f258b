"""The commands that make direct grants, alone or in a batch, and that change a grant."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any, BinaryIO
from uuid import UUID

import click

from quotaportal.core.documents import spreadsheet

from . import arguments
from .output import Json, local_time, output_option, print_json, print_list, say
from .remote import LARGEST_PAGE, NULL, Exit, Failure, Remote
from .request_status import OPEN, amounts_of, conclude, end_of, latest_amounts, poll, print_request
from .requests import amounts_argument, id_argument, key_option, version_option
from .workloads import path_of

BATCH_TIMEOUT = 300
batch_argument = click.argument("batch", type=arguments.batch_id)
why_option = click.option("-m", "--comment", required=True, help="Why. The members will read it.")
permanent_option = click.option("--permanent", is_flag=True, help="Take its end away.")


@click.command()
@click.argument("words", metavar="[PROFILE]... [KEY=AMOUNT]...", nargs=-1)
@click.option(
    "-f", "--file", type=click.File("rb"), help="A CSV file with a column `profile`, or - for standard input."
)
@click.option("--size", help="One of the site's sizes, in place of amounts.")
@click.option("-m", "--reason", required=True, help="What it is for. The members will read it.")
@click.option("--cluster", help="By default, the site's usual one.")
@arguments.period_options
@click.option("--dry-run", is_flag=True, help="Only show what each would get.")
@key_option
@arguments.wait_options
@output_option
def grant(
    words: tuple[str, ...],
    file: BinaryIO | None,
    cluster: str | None,
    key: str | None,
    patience: timedelta | None,
    output: str,
    **body: Any,
) -> None:
    """Grant quota that nobody asked for. Amounts are totals. Exits 1 if any namespace fails; the others are granted.

    \b
    quotaportal grant vision requests.nvidia.com/gpu=8 --for 7d -m "A deadline" --wait
    quotaportal grant -f seats.csv --size course -m "Spring course" --dry-run

    A file may also have the columns cluster, size, starts_at, expires_at, days, and one for each resource. Its cells
    win over the options. Send it again once it is corrected: what was granted already is left alone.
    """
    names = [arguments.profile(word) for word in words if "=" not in word]
    body["resources"] = arguments.amounts(None, None, (word for word in words if "=" in word))
    if bool(names) == bool(file):
        raise click.UsageError("Name some Profiles, or give --file, but not both.")
    remote = Remote()
    rows = _read(file, remote) if file else [spreadsheet.Row(0, name) for name in dict.fromkeys(names)]
    answer: Json = {"batch": None, "results": []}
    if profiles := [_wanted(row, cluster) for row in rows if not row.fault]:
        headers = {"Idempotency-Key": key} if key else {}
        answer = remote.post("grants/", body | {"profiles": profiles}, headers, timeout=BATCH_TIMEOUT)
    sent = iter(answer["results"])
    results = [(_unread(row, cluster) if row.fault else next(sent)) | {"row": row.number or None} for row in rows]
    _conclude(answer | {"results": results}, output, patience)


def _read(file: BinaryIO, remote: Remote) -> list[spreadsheet.Row]:
    text = spreadsheet.text_of(file.read(spreadsheet.MOST_BYTES + 1))
    resources = remote.rows("resources/", {})
    keys = {name: each["key"] for each in resources for name in (*each["titles"].values(), each["key"])}
    return spreadsheet.read_rows(text, keys, None)


def _wanted(row: spreadsheet.Row, cluster: str | None) -> Json:
    end = row.expires_at
    given = {
        "name": row.name,
        "cluster": row.cluster or cluster,
        "size": row.size,
        "resources": row.resources,
        "starts_at": row.starts_at and row.starts_at.isoformat(),
        "expires_at": isinstance(end, datetime) and end.isoformat(),
        "days": isinstance(end, timedelta) and end / timedelta(days=1),
    }
    return {name: value for name, value in given.items() if value}


def _unread(row: spreadsheet.Row, cluster: str | None) -> Json:
    """A result like the portal's, for a row that was not sent."""
    error = {"code": "invalid", "detail": row.fault}
    return {
        "name": row.name,
        "cluster": row.cluster or cluster,
        "error": error,
        "request": None,
        "before": None,
        "terms": None,
    }


def _conclude(answer: Json, output: str, patience: timedelta | None = None) -> None:
    """Print a result for each namespace, after any wait, and even if that fails."""
    results = answer["results"]
    made = {each["request"]["id"]: each["request"] for each in results if each["request"]}
    try:
        if made and patience is not None:
            _follow(answer["batch"], made, patience)
    finally:
        _print(answer, output)
    if failed := [each for each in results if each["error"] and each["error"]["code"] != "already_granted"]:
        raise Failure(Exit.REFUSED, f"{len(failed)} of {len(results)} failed.")
    if patience is not None and (lost := [each for each in made.values() if each["status"] != "applied"]):
        raise Failure(Exit.NOT_GRANTED, f"{len(lost)} of {len(made)} will not be enforced.")


def _follow(batch: str, made: dict[str, Json], patience: timedelta) -> None:
    """Keeps the requests up to date."""

    def state() -> str:
        counts = Counter(each["status"] for each in made.values())
        said = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        return f"Waiting for the batch: {said}." if counts.keys() & OPEN else ""

    def refresh(timeout: float) -> None:
        for each in Remote().get("requests/", {"batch": batch, "page_size": LARGEST_PAGE}, timeout=timeout)["results"]:
            made.get(each["id"], {}).update(each)

    poll(state, refresh, patience, f"The grants stand. See: quotaportal requests --batch {batch}")


def _print(answer: Json, output: str) -> None:
    results = answer["results"]
    if output == "json":
        print_json(answer)
        return
    first = 0 if any(each.get("row") for each in results) else 1  # Only a file has rows.
    rows = [(str(each.get("row")), each["cluster"] or "-", each["name"] or "-", *_outcome(each)) for each in results]
    headings = ("Row", "Cluster", "Profile", "Amounts", "Ends", "Result")
    print_list(results, output, headings[first:], [row[first:] for row in rows], "The batch has no open grant.")
    if answer.get("batch") and any(each["request"] for each in results):
        say(f"Batch: {answer['batch']}")


def _outcome(result: Json) -> tuple[str, str, str]:
    if request := result["request"]:
        return amounts_of(latest_amounts(request)), end_of(request), f"{request['status']}: {request['id']}"
    if error := result["error"]:
        return "-", "-", f"{'unchanged' if error['code'] == 'already_granted' else 'failed'}: {error['detail']}"
    terms = result["terms"]
    changes = {key: f"{result['before'][key]}->{amount}" for key, amount in terms["resources"].items()}
    dates = {"stage": "planned", "end": terms["expires_at"], "days": terms["days"]}
    start = f" from {local_time(terms['starts_at'])}" if terms["starts_at"] else ""
    return amounts_of(changes), end_of(terms | {"dates": dates}), f"would be granted{start}"


def _ending(body: Json, permanent: bool) -> Json:
    if permanent and (body["expires_at"] or body["days"] is not None):
        raise click.UsageError("Give only one of --for, --until and --permanent.")
    return body | {"expires_at": NULL} if permanent else body


@click.command()
@batch_argument
@arguments.end_options
@permanent_option
@why_option
@output_option
def extend_batch(batch: UUID, permanent: bool, output: str, **body: Any) -> None:
    """Give all the grants of a batch a new end, later or sooner. Exits 1 if any fails."""
    _conclude(Remote().post(f"grants/{batch}/amend/", _ending(body, permanent), timeout=BATCH_TIMEOUT), output)


@click.command()
@batch_argument
@why_option
@output_option
def revoke_batch(batch: UUID, output: str, **body: Any) -> None:
    """Take back all the grants of a batch. Exits 1 if any fails."""
    _conclude(Remote().post(f"grants/{batch}/revoke/", body, timeout=BATCH_TIMEOUT), output)


@click.command()
@id_argument
@amounts_argument
@arguments.end_options
@permanent_option
@why_option
@version_option
@arguments.wait_options
@output_option
def amend(request_id: UUID, permanent: bool, patience: timedelta | None, output: str, **body: Any) -> None:
    """Change a grant's amounts or its end. Where two must approve, this gives a request that will take its place."""
    conclude(Remote().post(f"requests/{request_id}/amend/", _ending(body, permanent)), output, patience)


@click.command()
@id_argument
@amounts_argument
@click.option("--at", type=arguments.time, help="When. Local time, unless a zone is given.")
@click.option("--in", "notice", type=arguments.length, help="Or how long from now, such as 7d.")
@why_option
@version_option
@output_option
def reclaim(request_id: UUID, at: str | None, notice: timedelta | None, output: str, **body: Any) -> None:
    """End a grant later or, with amounts, lower it then. Its members are told now."""
    if bool(at) == (notice is not None):
        raise click.UsageError("Give either --at or --in.")
    if notice is not None:  # Any longer one would pass the last year that Python has. The portal refuses far less.
        at = (datetime.now().astimezone() + min(notice, timedelta(days=365_000))).isoformat()
    print_request(Remote().post(f"requests/{request_id}/reclaim/", body | {"at": at}), output)


@click.command()
@click.argument("profile", type=arguments.profile)
@click.argument("resources", metavar="KEY=AMOUNT...", nargs=-1, required=True, callback=arguments.amounts)
@click.option("--cluster", help="Needed if you have this Profile in several.")
@click.option("-m", "--comment")
@output_option
def give_back(profile: str, cluster: str | None, output: str, **body: Any) -> None:
    """As its owner, lower what grants gave a namespace. Amounts are the totals that you keep."""
    remote = Remote()
    changed = remote.post(f"{path_of(remote, profile, cluster)}give-back/", body)["results"]
    rows = [(each["id"], each["status"], amounts_of(each["granted"]), end_of(each)) for each in changed]
    print_list(changed, output, ("Grant", "Status", "Amounts", "Ends"), rows)
