"""The DLLs that a Windows machine with Python has, by their names in lower case."""

import re

from wheellock.wheels.binaries.pe import PYTHON_DLL

_WINDOWS = """
    aclui activeds adsldpc advapi32 advpack amsi apphelp atl authz avicap32 avifil32 avrt bcp47langs bcrypt
    bcryptprimitives bluetoothapis bthprops cabinet certcli cfgmgr32 cldapi clfsw32 clusapi combase comctl32 comdlg32
    compstui computecore computenetwork computestorage comsvcs coremessaging credui crtdll crypt32 cryptbase cryptdll
    cryptnet cryptsp cryptui cryptxml cscapi d2d1 d3d10 d3d10_1 d3d11 d3d12 d3d8 d3d9 d3dcompiler_47 davclnt dbgcore
    dbgeng dbghelp dbgmodel dciman32 dcomp ddraw devobj dhcpcsvc dhcpcsvc6 dhcpsapi dinput dinput8 directml dnsapi
    dsound dsparse dsrole dssec dsuiext dwmapi dwrite dxcore dxgi dxva2 elscore esent evr faultrep firewallapi fltlib
    fontsub fwpuclnt gdi32 gdiplus glu32 hal hhctrl hid hlink httpapi icm32 icmp icu icuin icuuc ieframe imagehlp imm32
    iphlpapi kernel32 kernelbase ksuser ktmw32 loadperf logoncli lz32 magnification mapi32 mf mfcore mfplat mfplay
    mfreadwrite mfsensorgroup mgmtapi mlang mmdevapi mpr mprapi msacm32 msasn1 mscms mscoree msctf msdelta msdmo
    msftedit mshtml msi msimg32 mspatcha msports msvcp60 msvcp_win msvcrt msvfw32 mswsock msxml3 msxml6 ncrypt ndfapi
    netapi32 netutils newdev ninput normaliz nsi ntdll ntdsapi ntoskrnl odbc32 odbcbcp odbccp32 ole32 oleacc oleaut32
    oledlg olepro32 opengl32 pdh powrprof prntvpt profapi propsys psapi quartz query qwave rasapi32 rasdlg resutils
    riched20 riched32 rpcns4 rpcrt4 rstrtmgr rtutils rtworkq samcli scarddlg schannel sechost secur32 security sensapi
    sensorsapi setupapi sfc shcore shdocvw shell32 shfolder shlwapi slc snmpapi srvcli sspicli sti sxs t2embed tapi32
    tbs tdh traffic twinapi ucrtbase uiautomationcore urlmon user32 userenv usp10 uxtheme version virtdisk vssapi
    wdsclientapi webauthn webservices websocket wecapi wer wevtapi win32u winbio windows.networking windows.storage
    windowscodecs winfax winhttp winhvemulation winhvplatform wininet winmm winnsi winscard winspool winsqlite3 winsta
    wintrust wintypes winusb wkscli wlanapi wldap32 wldp wmvcore wnaspi32 ws2_32 wscapi wsdapi wsmsvc wsnmp32 wsock32
    wtsapi32 xaudio2_8 xaudio2_9 xinput1_4 xinput9_1_0 xmllite xolehlp xpsprint
"""
_WITH_PYTHON = ("vcruntime140", "vcruntime140_1")
_SUPPLIED = frozenset((*_WINDOWS.split(), *_WITH_PYTHON))
_API_SET = re.compile(r"(?:api|ext)-ms-.*")
_OTHER_INTERPRETER = re.compile(r"libpypy[\d.]*-c\.dll|python-native\.dll")
# Release builds only: the debug ones, which end in d, come with Visual Studio alone.
_REDISTRIBUTABLE = re.compile(
    r"(?:msvcp|msvcr|vcomp|vcamp|vccorlib|concrt|mfcm?|vcruntime)\d+u?(?:_(?:\d|[a-z_]{4,}))?\.dll"
)


def is_supplied(dll: str) -> bool:
    """Whether Windows or Python's own installer provides it."""
    patterns = (_API_SET, PYTHON_DLL, _OTHER_INTERPRETER)
    return dll.rpartition(".")[0] in _SUPPLIED or any(pattern.fullmatch(dll) for pattern in patterns)


def is_redistributable(dll: str) -> bool:
    """Whether it is part of the Visual C++ runtime, which most machines have and a fresh one does not."""
    return _REDISTRIBUTABLE.fullmatch(dll) is not None
