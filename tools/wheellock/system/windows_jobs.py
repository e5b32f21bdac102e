"""Windows has no process groups to signal. A job object holds a process and all that it starts."""

import ctypes
import sys

assert sys.platform == "win32"

from ctypes import wintypes  # noqa: E402

# For Popen: the child must be in its job before it can start another.
CREATE_SUSPENDED = 0x4
_PROCESS_ALL_ACCESS = 0x1FFFFF

_kernel32, _ntdll = ctypes.WinDLL("kernel32"), ctypes.WinDLL("ntdll")
_kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = wintypes.HANDLE


class JobObject:
    """Takes in a process that was started suspended, and lets it run."""

    def __init__(self, pid: int) -> None:
        self._handle = wintypes.HANDLE(_kernel32.CreateJobObjectW(None, None))
        process = wintypes.HANDLE(_kernel32.OpenProcess(_PROCESS_ALL_ACCESS, False, pid))
        # If the system refuses, the process runs outside the job, and only it can be ended.
        _kernel32.AssignProcessToJobObject(self._handle, process)
        _ntdll.NtResumeProcess(process)
        _kernel32.CloseHandle(process)

    def terminate(self) -> None:
        _kernel32.TerminateJobObject(self._handle, 1)

    def __del__(self) -> None:
        _kernel32.CloseHandle(self._handle)
