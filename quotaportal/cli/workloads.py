"""The commands that list what holds a namespace's quota, and how much of it is really used."""

from urllib.parse import quote

import click

from quotaportal.core.values.quantity import Quantity
from quotaportal.core.values.units import Unit

from . import arguments
from .output import Json, local_time, output_option, print_json, say, table, warn
from .remote import LARGEST_PAGE, Exit, Failure, Remote
from .request_status import amounts_of

cluster_option = click.option("--cluster", help="Needed if you see namespaces of this name in several clusters.")


@click.command()
@click.argument("profile", type=arguments.profile)
@cluster_option
@output_option
def workloads(profile: str, cluster: str | None, output: str) -> None:
    """List what holds a namespace's quota, the largest first, and what the pods that wait would need."""
    answer = _about(profile, cluster, "workloads")
    if output == "json":
        print_json(answer)
    elif answer["results"]:
        table(("Kind", "Name", "Pods", "Since", "Holds", "To stop it"), map(_row, answer["results"]))
    elif answer["as_of"]:
        say("There are no pods or volume claims.", err=True)
    if answer["needed"] and output == "table":
        warn(f"The pods that wait need: {amounts_of(answer['needed'])}")
    if answer["message"]:
        raise Failure(Exit.REFUSED, answer["message"])


@click.command()
@click.argument("profile", type=arguments.profile)
@cluster_option
@output_option
def measured(profile: str, cluster: str | None, output: str) -> None:
    """Show what Prometheus measured in a namespace over the last 7 days, beside what its pods reserve."""
    answer = _about(profile, cluster, "measured")
    if output == "json":
        print_json(answer)
    elif answer["resources"]:
        rows = (_measured_row(key, each) for key, each in answer["resources"].items())
        table(("Resource", "Mean", "Peak", "Reserved", "Limit", "Hours with data"), rows)
        say(f"Read {local_time(answer['as_of'])}. {answer['note'] or ''}".strip(), err=True)
    if answer["message"]:
        raise Failure(Exit.REFUSED, answer["message"])


def path_of(remote: Remote, profile: str, cluster: str | None) -> str:
    """A Profile's route, in whichever cluster the user has it."""
    found = remote.rows("profiles/", {"search": profile, "cluster": cluster, "page_size": LARGEST_PAGE})
    clusters = [each["cluster"] for each in found if each["name"] == profile]
    if not clusters:
        raise Failure(Exit.REFUSED, f"There is no namespace {profile}, or you are not a member of it.")
    if len(clusters) > 1:
        raise click.UsageError(f"Give --cluster, as one of: {', '.join(clusters)}.")
    return f"profiles/{quote(clusters[0])}/{quote(profile)}/"


def _about(profile: str, cluster: str | None, route: str) -> Json:
    remote = Remote()
    return remote.get(f"{path_of(remote, profile, cluster)}{route}/")


def _measured_row(key: str, each: Json) -> list[str]:
    amounts = (each[name] for name in ("mean", "peak", "reserved", "hard"))
    return [key, *(Unit.of(key).show(Quantity.parse(a)) if a else "-" for a in amounts), f"{each['hours']:g}"]


def _row(each: Json) -> list[str]:
    pods = str(each["pods"]) if each["wanted"] is None else f"{each['pods']}/{each['wanted']}"
    holds = amounts_of({key: amount for key, amount in each["resources"].items() if key != "pods"})
    return [each["kind"], each["name"], pods, local_time(each["since"]), holds or "-", each["stop"] or "-"]
