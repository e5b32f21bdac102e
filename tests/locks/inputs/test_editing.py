import json

from hypothesis import given
from hypothesis import strategies as st

from wheellock.core.config.locks import LockFamily
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.locks.inputs.editing import rewrite, spelling_of
from wheellock.locks.inputs.reading import read_inputs

OLD, NEW = (Target(Python(3, minor), Platform.parse("linux")) for minor in (12, 13))
REQUIREMENTS = st.lists(
    st.tuples(
        st.sampled_from(["", "[x]", " [x, y]"]),
        st.sampled_from(["", "==1.0", " ~= 1.2.0", " (>=1, <2)", "\t>1"]),
        st.sampled_from(["", "; os_name == 'posix'", ' ;os_name=="posix" or os_name=="nt"', "; os_name == 'nt'"]),
    ),
    min_size=1,
    max_size=4,
).map(lambda parts: [f"Pkg_{number}{''.join(each)}" for number, each in enumerate(parts)])
LAYOUTS = {
    "plain.in": lambda lines: "\n".join(lines),
    "commented.in": lambda lines: "".join(f"  {line}  # keep \\ this\r\n" for line in lines),
    "continued.in": lambda lines: "".join(line.replace(";", " \\\n  ;") + "\n" for line in lines),
    "inline.toml": lambda lines: (
        f"[project]\nname = 'p'\ndependencies = {json.dumps(lines).replace(chr(92) + 't', ' ')}"
    ),
    "block.toml": lambda lines: f"[project]\ndependencies = {json.dumps(lines, indent=4).replace(chr(92) + 't', ' ')}",
}


def wanted(inputs, target):
    return [
        (each.name, each.requirement.extras, str(each.requirement.specifier)) for each in inputs.entries_for(target)
    ]


@given(REQUIREMENTS, st.sampled_from(list(LAYOUTS)), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_a_split_changes_only_what_the_new_python_gets(tmp_path_factory, lines, name, encoding):
    root, text = tmp_path_factory.mktemp("split"), LAYOUTS[name](lines)
    (root / name).write_bytes(text.encode(encoding))
    before = read_inputs(root, LockFamily(name))
    spellings = [(entry, spelling_of(entry)) for entry in before.entries]
    plan = rewrite(
        (entry, [each.where('python_version < "3.13"'), each.at("==", 9).where('python_version >= "3.13"')])
        for entry, each in spellings
    )
    after = read_inputs(root, LockFamily(name), plan)
    assert wanted(after, OLD) == wanted(before, OLD)
    assert wanted(after, NEW) == [(package, extras, "==9") for package, extras, _ in wanted(before, NEW)]
    edited = plan.read(root / name)
    assert (edited.encoding, edited.text.count("# keep \\ this\r\n")) == (encoding, text.count("# keep"))
