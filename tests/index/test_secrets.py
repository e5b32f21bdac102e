"""What counts as secret, and where it must not go."""

import random
import string
import uuid
from pathlib import Path

import pytest

from wheellock.core.addresses import expand
from wheellock.core.errors import UsageError
from wheellock.core.secrets import may_be_token, redact, redact_logins
from wheellock.index.lock_lines import LockAddresses
from wheellock.system.uv import clean_environment

SECRET = "s3cr3tT0ken4567abc"
HEX = "9c1f4e7ab2d8406f95e3a0c7d41b68f2"
NAMES = """DataPlatform2024 acme-prod-412345 nightly-cu121-py311 ORT-Nightly onnxruntime-cuda-12 python-releases-local
    MyCompanyPyPI SharedPythonLibs2 scientific-python-nightly-wheels manylinux2014_x86_64 pytorch-triton-rocm6.2
    DevOpsArtifactsV2 InternalMLPackages torch-2.1.0+cu118 jetpack60cuda122 PublicPackages rhel8python311 CI_CD_Packages
    my-project-123456789012 EMEADataScience2023Q4 XYZCorpSDKBuilds ubuntu2204python310cuda12 strengthsfinder
    AzureMLSDKNightly 20240101120000 release-20240101-1200 gfx110X-dgpu TeamB2BAnalytics3D""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", NAMES)
def test_an_ordinary_name_is_no_token(name):
    assert not may_be_token(name)


@pytest.mark.parametrize(
    ("alphabet", "length", "least"),
    [
        ("0123456789abcdef", 16, 0.99),
        (string.ascii_letters + string.digits, 16, 0.98),
        (string.ascii_letters + string.digits, 32, 1),
        (string.ascii_letters + string.digits + "-_", 24, 0.99),
        (string.ascii_lowercase + string.digits, 24, 0.97),
        (string.ascii_uppercase + string.digits, 24, 0.97),
        (string.ascii_lowercase, 24, 0.85),
    ],
)
def test_random_text_may_be_a_token(alphabet, length, least):
    chance = random.Random(1)
    assert sum(may_be_token("".join(chance.choices(alphabet, k=length))) for _ in range(1000)) >= least * 1000
    assert may_be_token(str(uuid.UUID(int=chance.getrandbits(128))))


@pytest.mark.parametrize(
    "text",
    [
        f"git+https://ci:{SECRET}@example.com/a.git",
        f"socks5://ci:{SECRET}@example.com",
        f"https://ci:a/{SECRET}@example.com/simple",
        f"no folder /work/ci:{SECRET}@example.com:8080/simple",
        f"-i ci:{SECRET}@packages.example.com",
        f"app @ https://example.com/a.whl?a=1&access_token={SECRET}#sha256=0",
    ],
)
def test_a_secret_that_was_never_announced_is_masked_by_its_place(text):
    assert SECRET not in redact(text)
    assert "example.com" in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "git+ssh://git@example.com/a.git",
        "https://example.com:8080/a@b",
        "FROM python:3.12@sha256:0123/x",
        "<mailto:me@mail.example.com>",
        "https://ci:${TOKEN}@example.com/?key=${KEY}",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_a_diff_keeps_a_badges_query():
    assert SECRET in redact_logins(f"https://example.com/badge.svg?token={SECRET}")


@pytest.mark.parametrize(
    ("text", "value", "is_secret"),
    [
        ("https://me:${V}@h/simple", "hunter2", True),
        ("https://h/${V}/simple", "hunter2", True),
        ("app @ https://h/app-1.zip?x=${V}", "hunter2", True),
        ("https://${V}/simple", "example.com", False),
        ("app @ https://h/v${V}/app-${V}.zip", "10.20.30", False),
        ("${V}/wheels", "/srv/project", False),
    ],
)
def test_a_variable_is_secret_by_its_place(text, value, is_secret, monkeypatch):
    monkeypatch.setenv("V", value)
    expand(text)
    assert (redact(value) != value, "V" not in clean_environment()) == (is_secret, is_secret)


def test_a_variable_that_pip_would_not_expand_is_refused(monkeypatch):
    monkeypatch.setenv("token", SECRET)
    with pytest.raises(UsageError, match="capitals"):
        expand("https://me:${token}@h")


def test_other_peoples_code_gets_no_credential_and_all_else(monkeypatch):
    secret = {
        "PIN": "1234",
        "COPY": f"Bearer {SECRET}",
        "OTHER_URL": "https://me:unannounced@example.com",
        "WHOLE": f"https://example.com/{HEX}/simple",
        **dict.fromkeys(
            ["TWINE_PASSWORD", "POETRY_HTTP_BASIC_CORP_PASSWORD", "PYPI_API_TOKEN", "UV_PUBLISH_TOKEN"], "x"
        ),
    }
    kept = {"CFLAGS": "-O2", "HF_TOKEN": "for the tests", "CUDA_HOME": "/cuda", "INDEX_SIZE": "3"}
    for name, value in (secret | kept).items():
        monkeypatch.setenv(name, value)
    expand("https://me:${PIN}@h"), expand(f"https://me:{SECRET}@h"), expand("${WHOLE}")
    environment = clean_environment()
    assert secret.keys().isdisjoint(environment)
    assert kept.items() <= environment.items()


@pytest.mark.parametrize(
    ("public", "old_text", "is_written"),
    [
        ([], "", False),
        ([], f"    --hash=sha256:{HEX}{HEX}", False),
        ([HEX], "", True),
        ([f"https://h/{HEX}/simple/"], "", True),
        ([], f"--extra-index-url https://h/{HEX}\n", True),
    ],
)
def test_a_token_is_written_only_if_it_is_public_already(public, old_text, is_written):
    addresses = LockAddresses(public, old_text)
    assert addresses.index(f"https://h/{HEX}/simple") == f"https://h/{HEX if is_written else '${INDEX_TOKEN}'}/simple"
    assert bool(addresses.file(f"https://h/{HEX}/files/a-1.zip")) == is_written
    assert bool(addresses.findings(Path("lock"))) != is_written


def test_each_token_gets_a_variable_of_its_own():
    addresses = LockAddresses([], "")
    assert [addresses.index(f"https://me:pw@h/{each}") for each in (HEX, SECRET, HEX)] == [
        "https://h/${INDEX_TOKEN}",
        "https://h/${INDEX_TOKEN_2}",
        "https://h/${INDEX_TOKEN}",
    ]
    assert SECRET not in str(addresses.findings(Path("lock")))


@pytest.mark.parametrize(
    ("url", "is_refused"),
    [
        (f"https://h/{HEX}/app-1.zip", True),
        (f"https://h/{SECRET}/files/app-1-py3-none-any.whl#sha256={HEX * 2}", True),
        ("https://h/${TOKEN}/app-1.zip", False),
        (f"https://h/packages/ab/cd/{(HEX * 2)[4:]}/app-1.zip#sha256={HEX * 2}", False),
        (f"git+https://h/me/app.git@{(HEX * 2)[:40]}", False),
    ],
)
def test_a_requirements_url_may_hold_a_digest_but_no_token(url, is_refused):
    assert bool(LockAddresses([], "").refusals([url], Path("lock"))) == is_refused
    assert not LockAddresses([], f"app @ {url}").refusals([url], Path("lock"))
