"""Travis CI."""

from wheellock.pythons.recognizers.ci.pipeline import Pipeline


class Travis(Pipeline):
    """A configuration, in which each ``include`` record is a job."""

    files = r"/\.travis\.ya?ml$"
    matrix_paths = r"(?:jobs|matrix)\.include"
    record_paths = r"^(jobs|matrix)\.include\."
    exclusion_paths = r"^(jobs|matrix)\.(exclude|allow_failures)\."


RECOGNIZER = Travis
