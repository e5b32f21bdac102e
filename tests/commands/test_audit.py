"""``wheellock audit``, against databases on the disk or on loopback."""

from xml.etree import ElementTree

import pytest

from tests.support.advisories import affected, audit, days_ago, fixed_in, record, write_database, zipped
from tests.support.index import File
from tests.support.locking import said
from wheellock.commands.audit import AuditOptions, audit_for_release, audit_locks
from wheellock.core.config.loading import load_config
from wheellock.core.progress import Progress
from wheellock.project.project import Project


@pytest.fixture
def locked(project):
    """Two locks with no header, hashes, comments or input."""
    project.write("leaf==1.0\nwebapp==1.0\n", "requirements_lock_3_10.txt")
    project.write("Leaf==1.1\nwebapp==1.0\n", "requirements_lock_3_12.txt")
    return project


def standing(project, *arguments, status=1):
    found = audit(project, "--format=json", *arguments, status=status).json["advisories"]
    return [(each["id"], each["name"], each["version"], each["fixed"], len(each["locks"])) for each in found]


def test_each_advisory_is_told_once_with_its_locks_and_no_index_is_asked(locked, index):
    never = record(affected("webapp", "introduced=0"), id="DEMO-2")
    write_database(locked, fixed_in("leaf", "1.1", aliases=["CVE-1"]), never)
    assert standing(locked) == [("DEMO-1", "leaf", "1.0", "1.1", 1), ("DEMO-2", "webapp", "1.0", None, 2)]
    text = audit(locked, status=1).stdout
    assert "requirements_lock_3_10.txt:1: leaf 1.0 has 1 advisory" in text
    assert "DEMO-1 (CVE-1), fixed in 1.1: An invented fault" in text
    assert text.count("webapp 1.0, in every lock") == 1
    assert index.requests == []


def test_the_clear_version_is_past_every_advisory(locked):
    later = record(affected("webapp", "introduced=1.3 fixed=1.4"), id="DEMO-3")
    write_database(locked, fixed_in("webapp", "1.2"), fixed_in("webapp", "1.3", "DEMO-2"), later)
    assert "has 2 advisories; 1.4 is clear" in audit(locked, status=1).stdout


def test_ignores_go_by_any_alias_and_show_their_reason(locked):
    write_database(locked, fixed_in("leaf", "2", aliases=["CVE-1"]), fixed_in("webapp", "2", "DEMO-2"))
    locked.write('[audit.ignore]\nCVE-1 = "We parse no XML."\nGONE-1 = "Old."\n', "wheellock.toml")
    assert [each[0] for each in standing(locked)] == ["DEMO-2"]
    result = audit(locked, "--ignore=demo-2", "--format=json", status=0)
    assert {"id": "CVE-1", "name": "leaf", "reason": "We parse no XML."} in result.json["ignored"]
    assert "GONE-1" in said(result, "unused-ignore")
    locked.write('[audit.ignore]\nCVE-1 = ""\n', "wheellock.toml")
    audit(locked, status=2)


def test_an_old_database_shows_its_age_and_a_vague_record_is_named(locked):
    write_database(locked, record(affected("leaf", "introduced=0 fixed=abc", kind="GIT"), modified=days_ago(45)))
    result = audit(locked, "--format=json", status=0)
    assert "45 days old" in said(result, "old-database")
    assert "DEMO-1" in said(result, "undecided-advisory")


def test_a_database_for_another_ecosystem_is_pointed_out(locked):
    write_database(locked, record(affected("leaf", "introduced=0", ecosystem="npm")))
    assert audit(locked, "--format=json", status=0).codes == ["empty-database"]


def test_a_copy_that_has_long_gone_unconfirmed_is_no_pass(locked, index, monkeypatch):
    url = index.url_of(index.publish(File("records-1.zip", zipped(fixed_in("other", "1")))))
    project = Project(load_config(locked.root))
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda: 0.0)
        audit_locks(project, AuditOptions(database=url), Progress())
    assert "last confirmed" in audit(locked, "--offline", database=url, status=3).stdout
    audit(locked, database=url, status=0)
    assert "within the last day" in audit(locked, "--offline", database=url, status=0).stdout


def test_the_password_of_a_database_is_sent_but_never_shown(locked, make_index):
    server = make_index(login=("ann", "hunter2secret"))
    url = server.url_of(server.publish(File("records-1.zip", zipped(fixed_in("leaf", "2")))))
    result = audit(locked, "--format=json", database=url.replace("://", "://ann:hunter2secret@"), status=1)
    assert "hunter2secret" not in result.output
    assert "401" in audit(locked, database=url, status=3).stdout


def test_an_audit_needs_no_credentials_for_the_indexes(locked, index):
    locked.write(f"--extra-index-url {index.url_with('${NOT_SET}')}\nleaf\nwebapp\n")
    url = index.url_of(index.publish(File("records-1.zip", zipped(fixed_in("other", "2")))))
    audit(locked, database=url, status=0)


def test_without_locks_or_a_database_nothing_passes(project):
    assert "no-locks" in audit(project, status=2).stdout
    project.write("leaf==1.0\n", project.path().name)
    assert "no-database" in audit(project, status=3).stdout


@pytest.mark.parametrize("way", ["extra index", "tied index", "links", "address"])
@pytest.mark.parametrize("identical", [False, True])
@pytest.mark.parametrize("hashes", [False, True])
def test_a_private_package_is_not_blamed_for_a_public_namesake(project, index, make_index, way, identical, hashes):
    public, other = index.wheel("leaf"), make_index()
    file = other.publish(public) if identical else other.wheel("leaf", files={"ours.py": ""})
    project.write(file.data, f"wheels/{file.filename}")
    lines = {
        "extra index": f"--extra-index-url {other.url}\nleaf\n",
        "tied index": "leaf\n",
        "links": "--find-links wheels\nleaf\n",
        "address": f"leaf @ {other.url_of(file)}\n",
    }
    project.write(lines[way])
    if way == "tied index":
        project.write(f'[index.packages]\nleaf = "{other.url}"\n', "wheellock.toml")
    pin = lines[way].strip() if way == "address" else "leaf==1.0"
    project.write(f"{pin} --hash=sha256:{file.sha256}\n" if hashes else f"{pin}\n", project.path().name)
    write_database(project, fixed_in("leaf", "2"))
    # Without hashes, pip may as well install the main index's file as the one among the links.
    is_public = identical or (way == "links" and not hashes)
    result = audit(project, "--format=json", status=int(is_public))
    assert [each["pin"] for each in result.json["skipped"]] == ([] if is_public else ["leaf 1.0"])


def test_a_pin_is_public_where_the_extra_index_lacks_it_or_cannot_be_asked(project, index, make_index):
    other = make_index()
    index.wheel("leaf"), other.wheel("secret")
    project.write(f"--extra-index-url {other.url}\nleaf\nsecret\n")
    project.write("leaf==1.0\nsecret==1.0\n", project.path().name)
    write_database(project, fixed_in("leaf", "2"))
    assert [each[1] for each in standing(project)] == ["leaf"]
    assert not [path for path in index.requests if "secret" in path]
    other.fail(401)
    assert "unknown-origin" in audit(project, "--format=json", status=1).codes


def test_a_file_with_no_input_names_its_own_indexes(project, index, make_index):
    other = make_index()
    index.wheel("leaf"), other.wheel("leaf", files={"ours.py": ""})
    project.write(f"--extra-index-url {other.url}\nleaf==1.0\n-e ./tool\n", "frozen.txt")
    write_database(project, fixed_in("leaf", "2"))
    skipped = audit(project, "frozen.txt", "--format=json", status=0).json["skipped"]
    assert [each["pin"] for each in skipped] == ["leaf 1.0", "./tool"]


def test_every_line_that_is_skipped_is_listed(project):
    addresses = "".join(f"own{n} @ git+https://git.example/own{n}@v1\n" for n in range(6))
    project.write(f"{addresses}leaf>=1\n", project.path().name)
    write_database(project, fixed_in("leaf", "2"))
    text = audit(project, project.path(), status=0).stdout
    assert all(f"own{n}" in text for n in range(6))
    assert f"{project.path().name}:7" in text


def test_every_format_keeps_a_summary_as_text(locked):
    write_database(locked, fixed_in("webapp", "2", summary="<b>x</b> ::error::y \x1b[2J"))
    assert len(ElementTree.fromstring(audit(locked, "--format=junit", status=1).stdout).findall(".//failure")) == 1
    assert "<b>" not in audit(locked, "--format=markdown", status=1).stdout
    annotated = audit(locked, "--format=github", status=1).stdout
    assert annotated.startswith("::error file=requirements_lock_3_10.txt,line=2,title=vulnerable::")
    assert "\x1b" not in annotated


def test_the_gate_audits_only_when_the_settings_ask(locked):
    def for_release(settings):
        locked.write(f'[audit]\ndatabase = "osv"\n{settings}\n', "wheellock.toml")
        return audit_for_release(Project(load_config(locked.root)), Progress())

    assert for_release("") is None
    assert for_release("gate = true").incomplete
    write_database(locked, fixed_in("webapp", "2"))
    assert [each.code for each in for_release("gate = true").findings] == ["vulnerable"]


def test_locks_with_no_input_and_the_files_that_they_include_are_audited_too(project, index):
    header = "# This file was autogenerated by uv via the following command:\n#    uv pip compile gone.in\n"
    project.write(
        f"{header}-r shared/pins.txt\nwebapp==1.0\npypy-shim==1.0 ; implementation_name == 'pypy'\n", "deploy.txt"
    )
    project.write("leaf==1.0\n", "shared/pins.txt")
    write_database(project, *(fixed_in(name, "2", name) for name in ("leaf", "pypy-shim", "webapp")))
    assert [each[1] for each in standing(project)] == ["leaf", "pypy-shim", "webapp"]
    assert [each[1] for each in standing(project, "shared/pins.txt")] == ["leaf"]
    assert "cannot be made again" in audit(project, "--fix", status=1).stdout


def test_a_local_build_is_not_blamed_but_its_releases_advisories_are_named(project, index, make_index):
    index.wheel("leaf"), (builds := make_index()).wheel("leaf", "1.0+cpu")
    project.write(f"--extra-index-url {builds.url}\nleaf\n")
    project.write("leaf==1.0+cpu\n", project.path().name)
    write_database(project, fixed_in("leaf", "2"))
    assert "the public leaf 1.0 has DEMO-1 [local-build]" in audit(project, status=0).stdout
    ignoring = audit(project, "--ignore", "DEMO-1", status=0).stdout
    assert "local-build" not in ignoring
    assert "unused-ignore" not in ignoring
