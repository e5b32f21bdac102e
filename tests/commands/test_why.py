"""``wheellock why``."""

from tests.support.advisories import publish, run
from tests.support.locking import said


def paths(project, name):
    found = run(project, "why", name, "--format=json").json["paths"]
    return sorted((each["line"], " ".join(each["steps"])) for each in found)


def test_every_path_starts_at_a_line_and_follows_only_the_extras_that_it_asked_for(project, index):
    extras = ["Provides-Extra: fast", "Provides-Extra: all"]
    index.wheel("webapp", requires=["leaf>=1; extra == 'fast'", "webapp[fast]; extra == 'all'"], headers=extras)
    index.wheel("plugin", requires=["webapp"]), index.wheel("leaf", requires=["ring"])
    index.wheel("ring", requires=["leaf"])
    project.write("plugin\nWebApp[all]\n# A comment\nring\n")
    project.lock()
    assert paths(project, "LEAF") == [(2, "webapp[all] webapp[fast] leaf>=1"), (4, "ring leaf")]


def test_what_the_locks_share_is_said_once_and_a_warm_cache_needs_no_index(project, index):
    index.wheel("webapp", requires=["leaf"]), index.wheel("backport", requires=["leaf<5"])
    publish(index, "leaf", "4.1", "5.3")
    project.write('webapp\nbackport; python_version < "3.11"\n')
    project.lock(pythons=("3.10", "3.12", "3.13"))
    index.requests.clear()
    assert run(project, "why", "leaf").stdout == (
        "leaf 4.1, for 3.10, is held back from 5.3: backport needs leaf<5.\n"
        "leaf 5.3, for 3.12, 3.13, is the newest version.\n"
        "Needed by:\n"
        "  requirements.in:1: webapp -> leaf\n"
        "  requirements.in:2: backport -> leaf<5 (3.10)\n"
        "\n2 paths from 2 input lines.\n"
    )
    assert index.requests == []


def test_a_stale_lock_with_no_comments_is_explained_as_it_stands(project, index):
    index.wheel("webapp", requires=["leaf"]), index.wheel("webapp", "2.0"), index.wheel("stray")
    publish(index, "leaf", "1.0", "1.5", "2.0")
    project.write("-c limits.txt\nwebapp>=2\nunlocked\n"), project.write("leaf<2\n", "limits.txt")
    project.write("leaf==1.0\nstray==1.0\nwebapp==1.0\n", project.path().name)
    text = run(project, "why", "leaf").stdout
    assert "free to move to 1.5 with `wheellock lock -P leaf`, but not to 2.0: limits.txt:1 has leaf<2" in text
    assert "requirements.in:2: webapp -> leaf" in text
    assert "nothing needs stray" in said(run(project, "why", "stray", "--format=json"), "orphan")
    assert "Did you mean leaf?" in run(project, "why", "laef", status=2).stdout


def test_a_changed_input_changes_the_answer(project, index):
    index.wheel("webapp", requires=["leaf"]), index.wheel("leaf")
    project.write("webapp\n")
    project.lock()
    assert paths(project, "leaf") == [(1, "webapp leaf")]
    project.write("leaf\nwebapp\n")
    assert paths(project, "leaf") == [(1, "leaf"), (2, "webapp leaf")]


def test_a_dense_graph_gives_one_screen(project, index):
    for level in range(12):
        for side in "ab":
            index.wheel(f"{side}{level}", requires=[f"a{level + 1}", f"b{level + 1}"] if level < 11 else ["leaf"])
    index.wheel("leaf")
    project.write("a0\nb0\n")
    project.lock()
    text = run(project, "why", "leaf").stdout
    assert len(text.splitlines()) < 24
    assert all(words in text for words in ("a11 -> leaf", "b11 -> leaf", "requirements.in:2", "many-paths"))


def test_a_layered_lock_is_held_by_what_holds_the_lock_under_it(project, index):
    index.wheel("tool", requires=["leaf"]), publish(index, "leaf", "1.0", "2.0")
    families = "".join(f'[[lock]]\nsource = "{name}.in"\noutput = "{name}.txt"\n' for name in ("base", "dev"))
    project.write(f'pythons = ["3.12"]\n{families}', "wheellock.toml")
    project.write("leaf<2\n", "base.in"), project.write("-r base.txt\ntool\n", "dev.in")
    run(project, "lock", "--no-hashes")
    assert run(project, "why", "leaf").stdout.splitlines()[:4] == [
        "leaf 1.0, in every lock, is held back from 2.0: base.in:1 has leaf<2.",
        "Needed by:",
        "  base.in:1: leaf<2 (base.txt)",
        "  dev.in:2: tool -> leaf (dev.txt)",
    ]


def test_with_a_cold_cache_an_outage_is_no_answer(project, index):
    project.write("leaf\n"), project.write("leaf==1.0\n", project.path().name)
    index.fail(501)
    assert run(project, "why", "leaf", "--format=json", status=3).json["paths"] == []


def test_paths_that_differ_only_in_their_versions_are_one_line(project, index):
    index.wheel("webapp", requires=["leaf>=1", "leaf>=2; python_version >= '3.12'"])
    publish(index, "leaf", "2.0")
    project.write("webapp\n")
    project.lock(pythons=("3.10", "3.12"))
    assert "Needed by:\n  requirements.in:1: webapp -> leaf>=1, leaf>=2\n\n1 path" in run(project, "why", "leaf").stdout
    assert paths(project, "leaf") == [(1, "webapp leaf>=1"), (1, "webapp leaf>=2")]
