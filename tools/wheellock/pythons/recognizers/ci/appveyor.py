"""AppVeyor."""

from wheellock.pythons.recognizers.ci.pipeline import Pipeline


class AppVeyor(Pipeline):
    """A configuration, with a record of variables for each job."""

    files = r"appveyor[^/]*$"
    matrix_paths = r"environment\.matrix"
    record_paths = r"^environment\.matrix\."
    exclusion_paths = r"^matrix\.(exclude|allow_failures)\."


RECOGNIZER = AppVeyor
