"""The entry point of the ``wheellock`` command. It imports next to nothing until it can handle an interrupt."""

import atexit
import contextlib
import gc
import os
import sys


def main() -> None:
    # A run is short and makes few cycles, so the collector's default pace costs up to a fifth of it for nothing.
    gc.set_threshold(500_000)
    status: list[int] = []
    # Registered first, so that it runs after every other exit handler of the run.
    atexit.register(_leave_at_once, status)
    try:
        _stop_as_on_an_interrupt()
        from wheellock.cli.group import run

        run()
    except (KeyboardInterrupt, RuntimeError) as problem:
        # Python 3.11 wraps an interrupt that comes while a class is being made.
        if isinstance(problem, RuntimeError) and not isinstance(problem.__cause__, KeyboardInterrupt):
            raise
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    except SystemExit as ending:
        if isinstance(ending.code, int):
            status.append(ending.code)
        raise


def _leave_at_once(status: list[int]) -> None:
    """Taking every module apart would add a tenth to a short run, and the system frees the memory anyway."""
    if status:
        with contextlib.suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status[0])


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception in a callback, as at the end of each import, and the run would go on."""
    import _thread
    import signal

    if lost.exc_type is KeyboardInterrupt:
        # From another thread, so that it comes once the callback is over.
        _thread.start_new_thread(_thread.interrupt_main, (signal.SIGTERM,))
    else:
        sys.__unraisablehook__(lost)


def _stop_as_on_an_interrupt() -> None:
    """However the run is told to stop, its temporary files and child processes go."""
    import signal

    sys.unraisablehook = _repeat_lost_interrupt
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.default_int_handler)
    elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
