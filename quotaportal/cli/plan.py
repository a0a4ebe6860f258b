"""`quotaportal plan`. It reads only the credentials that an option or the site file names."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from quotaportal.startup import start_django

from .arguments import FILE
from .output import Json, Row, output_option, print_json, say, table, warn
from .remote import Exit, Failure, Remote

if TYPE_CHECKING:
    from quotaportal.core.reconcile.planner import Mode
    from quotaportal.siteconfig import ClusterConfig, Site

WAITING = ("existing-quota", "site-change")  # The problems with which a quota stays as it is until it is adopted.
Readers = dict[str, Callable[[], Json]]  # By cluster.


@click.command()
@click.option("--kubeconfig", type=FILE, help="Read this cluster, with no portal and no database.")
@click.option("--context", help="In that kubeconfig. By default, its current one.")
@click.option("--config", type=FILE, help="The site file to try, with no portal and no database.")
@click.option(
    "--new-config", type=FILE, help="The site file to try in place of an installed portal's, with its grants."
)
@click.option("--cluster", help="Only this cluster of the site file.")
@click.option(
    "--mode", type=click.Choice(["manage", "kubeflow"]), help="By default, manage; with --new-config, as that says."
)
@output_option
def plan(
    kubeconfig: Path | None,
    context: str | None,
    config: Path | None,
    new_config: Path | None,
    cluster: str | None,
    mode: "Mode | None",
    output: str,
) -> None:
    """Show what letting the portal write would change, and what would then be over quota. Writes nothing.

    Before installing, give --kubeconfig. On an installed portal, where grants count, give no file: run it in a
    worker's pod, or anywhere with QUOTAPORTAL_URL and QUOTAPORTAL_TOKEN. Before changing its site file, give
    --new-config in a worker's pod. Exits 1 if a cluster cannot be read.
    """
    if context and not kubeconfig:
        raise click.UsageError("--context needs --kubeconfig.")
    if new_config:
        if kubeconfig or config or not os.environ.get("DATABASE_URL"):
            raise click.UsageError("Run --new-config in a worker's pod, with neither --config nor --kubeconfig.")
        readers = _installed(new_config, cluster, mode)
    elif kubeconfig or config:
        readers = _uninstalled(kubeconfig, context, config, cluster, mode or "manage")
    elif os.environ.get("QUOTAPORTAL_TOKEN"):  # First: a shell's DATABASE_URL may be another project's.
        readers = _over_rest(cluster, mode or "manage")
    elif os.environ.get("DATABASE_URL"):
        readers = _installed(None, cluster, mode or "manage")
    else:
        raise click.UsageError(
            "Give --kubeconfig FILE: no default one is read. For an installed portal, "
            "set QUOTAPORTAL_URL and QUOTAPORTAL_TOKEN."
        )
    plans, errors = [], []
    for name, read in readers.items():
        try:
            plans.append(read())
        except Failure as error:
            if error.exit_code != Exit.REFUSED:
                raise
            errors.append({"cluster": name, "message": error.message})
    if output == "json":
        print_json({"clusters": plans, "errors": errors})
    else:
        for each in plans:
            print_plan(each)
    for fault in errors:
        say(f"Cannot plan for the cluster {fault['cluster']}. {fault['message']}", "red", err=True)
    raise SystemExit(1 if errors else 0)


def _chosen(names: list[str], cluster: str | None) -> list[str]:
    if cluster is not None and cluster not in names:
        raise click.BadParameter(f"name one of: {', '.join(names)}.", param_hint="--cluster")
    return [cluster] if cluster else names


def _over_rest(cluster: str | None, mode: "Mode") -> Readers:
    remote = Remote()
    names = _chosen([each["name"] for each in remote.get("health/")["clusters"]], cluster)
    return {name: partial(remote.get, "plan/", {"cluster": name, "mode": mode}) for name in names}


def _installed(new_config: Path | None, cluster: str | None, mode: "Mode | None") -> Readers:
    start_django()
    from django.conf import settings

    from quotaportal import siteconfig

    deployed = new = siteconfig.site()
    if new_config:
        keys = siteconfig.read(new_config, as_if_at=Path(os.environ.get("QUOTAPORTAL_CONFIG") or new_config))
        settings.SITE = new = siteconfig.build(keys, source=str(new_config))
    for name in sorted(deployed.clusters.keys() - new.clusters.keys()):
        warn(f"The cluster {name} is left out. Its quotas would stay as they are, even when grants end.")

    def read(name: str) -> Json:
        was, place = deployed.clusters.get(name), new.clusters[name]
        found = _read(new, name, place, mode or place.mode, installed=True)
        if was and place.mode == "manage" and was.quota_name != place.quota_name and was.mode != "kubeflow":
            found["notes"].append(f"Where the portal wrote the quota {was.quota_name}, {place.quota_name} replaces it.")
        return found

    return {name: partial(read, name) for name in _chosen(list(new.clusters), cluster)}


def _uninstalled(
    kubeconfig: Path | None, context: str | None, config: Path | None, cluster: str | None, mode: "Mode"
) -> Readers:
    import django  # noqa: F401  The light client lacks it, and should say so before it asks for anything else.

    from quotaportal import siteconfig

    path = config or os.environ.get("QUOTAPORTAL_CONFIG")
    site = siteconfig.load(Path(path)) if path else siteconfig.load()
    places = {name: site.clusters[name] for name in _chosen(list(site.clusters), cluster)}
    if kubeconfig:
        if len(places) > 1:
            raise click.UsageError(f"Say with --cluster which this kubeconfig is for: {', '.join(places)}.")
        places = {name: siteconfig.ClusterConfig(kubeconfig=kubeconfig, context=context) for name in places}
    if lacking := [name for name, place in places.items() if not place.kubeconfig]:
        raise click.UsageError(f"The site file names no kubeconfig for {lacking[0]}. Give --kubeconfig FILE.")
    return {name: partial(_read, site, name, place, mode, installed=False) for name, place in places.items()}


def _read(site: "Site", name: str, place: "ClusterConfig", mode: "Mode", *, installed: bool) -> Json:
    from django.db import Error

    from apps.clusters import survey
    from apps.clusters.kube.client import Client
    from apps.clusters.kube.errors import ClusterError
    from quotaportal.core.errors import Invalid
    from quotaportal.core.reconcile.rehearsal import rehearse, report

    try:
        rules, notes = site.rules_if(name, mode), []
        client = Client(place.kubeconfig, place.context)
        found = survey.profiles(client, site.cluster(name), rules.catalog)
        if installed:
            from apps.clusters.reads import live_profiles
            from apps.reports.clusters import with_grants

            rehearsals = with_grants(name, mode, found)
            if lost := live_profiles().filter(cluster=name).exclude(uid__in=[each.uid for each in found]).count():
                notes.append(f"Profiles that the portal lists, but that this site file does not find: {lost}.")
        else:
            rehearsals = [rehearse(rules, each) for each in found]
            if any(each.token for each in found):
                notes.append("A portal has written labels here. Without its database they are taken as they are.")
        return report(name, mode, survey.count_use(client, rehearsals), notes)
    except (ClusterError, Invalid) as error:
        raise Failure(Exit.REFUSED, str(error)) from None
    except Error as error:
        advice = "Run `quotaportal doctor`, or give --kubeconfig to plan without grants."
        raise Failure(Exit.UNAVAILABLE, f"Cannot read the database: {str(error).splitlines()[0]}\n{advice}") from None


def print_plan(plan: Json) -> None:
    counts, profiles = plan["counts"], plan["profiles"]
    say(f"Cluster {plan['cluster']}, in mode {plan['mode']}\n")
    changes, over = list[Row](), list[Row]()
    for each in profiles:
        for line in each["resources"]:
            where, when = (each["name"], line["resource"]), _when(each, line)
            if line["effect"] != "kept":
                changes.append((*where, *_before_and_after(line), line["used"] or "?", line["effect"], when))
            if line["over"]:
                over.append((*where, line["used"], line["planned"], when))
    labels = [(each["name"], line["label"], *_before_and_after(line)) for each in profiles for line in each["labels"]]
    problems = [
        (each["name"], problem["message"])
        for each in profiles
        for problem in each["problems"]
        if problem["code"] not in WAITING
    ]
    for title, headings, rows in (
        ("Quotas that would change:", ("Profile", "Key", "Now", "Then", "Used", "Effect", "When"), changes),
        ("Labels that grants would change:", ("Profile", "Label", "Now", "Then"), labels),
        ("Over quota. What runs stays; more is refused:", ("Profile", "Key", "Used", "Limit", "When"), over),
        ("Problems:", ("Profile", "Problem"), problems),
    ):
        if rows:
            say(title)
            table(headings, rows)
    summary = (
        "Profiles: {unchanged} unchanged, {written} written at once, {adoption} to adopt, {blocked} blocked. "
        "Over quota: {over}."
    )
    say(summary.format(**counts), "yellow" if counts["over"] else None)
    if counts["unknown_use"]:
        say(
            f"Use is unknown (?) in {counts['unknown_use']} of them, where no quota counts the key yet. To count it, "
            "give a --kubeconfig that may list pods, volume claims and services.",
            "yellow",
        )
    for note in plan["notes"]:
        say(note, "yellow")
    say("")


def _before_and_after(line: Json) -> list[str]:
    return ["none" if line[side] is None else line[side] for side in ("present", "planned")]


def _when(profile: Json, line: Json) -> str:
    """When this change would be made. A hold delays only labels, so it does not make a quota wait."""
    waits = any(
        each["code"] in WAITING and each["resource"] in (None, line["resource"]) for each in profile["problems"]
    )
    return "already" if line["effect"] == "kept" else "if accepted" if waits else "at once"
