"""Default settings, with a key and with a login, against a strict TLS mock with a made-up name."""

import base64
import json
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support import every_byte, litmus, verified
from support.hosted import Hosted
from support.upstream import Upstream, certificate_for, resolving

pytestmark = pytest.mark.usefixtures("clients")

ONE = "record --allow-live --profile opaque-task-contract --repetitions 1 --adapter"
CLIENTS = ["claude-code", "codex-cli", "copilot-cli", "gemini-cli", "openai-agents", "opencode-cli", "pi"]
KEY = "made-up-key-0123456789abcdef"


def made_up_jwt():
    claims = {
        "exp": int(time.time()) + 864_000,
        "email": "nobody@example.test",
        "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "made-up-account"},
    }
    pieces = (json.dumps({"alg": "none"}), json.dumps(claims), "made-up-signature")
    return ".".join(base64.urlsafe_b64encode(piece.encode()).decode().rstrip("=") for piece in pieces)


TOKEN = made_up_jwt()
LOGINS = {
    "codex-cli": (
        ".codex/auth.json",
        {
            "tokens": {"id_token": TOKEN, "access_token": TOKEN, "refresh_token": "made-up-refresh", "account_id": "made-up-account"},
            "last_refresh": datetime.now(UTC).isoformat(),
        },
    ),
    "opencode-cli": (".local/share/opencode/auth.json", {"openai": {"type": "api", "key": TOKEN}}),
    "claude-code": (
        ".claude/.credentials.json",
        {"claudeAiOauth": {"accessToken": TOKEN, "refreshToken": "made-up-refresh", "expiresAt": int(time.time() + 864_000) * 1000, "scopes": ["user:inference"]}},
    ),
}  # fmt: skip


@pytest.fixture
def provider(tmp_path):
    context, trusted = certificate_for("models.test", tmp_path)
    with Upstream(Hosted([KEY, TOKEN]), context) as upstream:
        upstream.flag = f"--base-url https://models.test:{upstream.server_port}"
        upstream.own_key = {"LITMUS_CONFIG_DIR": str(tmp_path / "config")}
        upstream.env = resolving(tmp_path / "dns") | upstream.own_key | {"SSL_CERT_FILE": str(trusted)}
        yield upstream


def assert_passed_without_storing(provider, credential):
    found = verified("cassettes")["cassettes"]
    assert {(path["source"], path["verdict"]) for path in found} == {("live", "PASS")}
    assert provider.behave.refusals == []
    assert credential in str(provider.calls[-1].headers)
    assert credential.encode() not in every_byte("cassettes")
    assert found[-1]["model"] == provider.behave.models[-1]
    return Path("cassettes", found[-1]["path"])


def address(provider, adapter):
    return provider.flag + "/v1" * (adapter not in ("claude-code", "gemini-cli"))


@pytest.mark.parametrize(
    "flags",
    [
        "claude-code --boundary none",
        "codex-cli",
        "codex-cli --client-config model_provider=openai",
        "opencode-cli --boundary none",
        *(pytest.param(f"{name} --boundary manual,auto", marks=pytest.mark.wide) for name in CLIENTS),
    ],
)
def test_an_api_key_and_a_rate_limit(provider, flags):
    provider.behave.busy = 2
    litmus(ONE, flags, address(provider, flags.split()[0]), env=provider.env | {"LITMUS_API_KEY": KEY})
    litmus("replay", assert_passed_without_storing(provider, KEY), env=provider.own_key)


@pytest.mark.parametrize("adapter", LOGINS)
def test_a_home_that_is_logged_in_is_used_in_place(provider, adapter):
    name, login = LOGINS[adapter]
    file = Path("home", name)
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(login))
    boundary = "--boundary none" if adapter == "opencode-cli" else ""
    litmus(ONE, adapter, address(provider, adapter), boundary, "--client-home home", env=provider.env)
    litmus("replay", assert_passed_without_storing(provider, TOKEN), env=provider.own_key)
    assert json.loads(file.read_text()) == login
    if adapter == "codex-cli":
        litmus("redact cassettes --output shared", env=provider.own_key)
        litmus("replay", *Path("shared").rglob("01.*"), env=provider.own_key)


def test_litmus_login_keeps_the_clients_own_login_for_later_runs(provider):
    assert "litmus login codex-cli" in litmus(ONE, "codex-cli", env=provider.env, code=2).said
    assert not Path("cassettes").exists()
    litmus("login codex-cli -- --with-api-key", env=provider.env, input=KEY)
    litmus(ONE, "codex-cli", f"{provider.flag}/v1", env=provider.env)
    litmus("replay", assert_passed_without_storing(provider, KEY), env=provider.own_key)


def test_an_upstream_that_is_not_trusted_gets_no_key(provider):
    env = provider.env | {"OPENAI_API_KEY": KEY, "SSL_CERT_FILE": ""}
    once = [f"--client-config model_providers.litmus.{kind}_max_retries=0" for kind in ("request", "stream")]
    said = litmus(ONE, "codex-cli --boundary none", *once, f"{provider.flag}/v1", env=env).said
    assert said.startswith("1 INCONCLUSIVE")
    assert "ertificate" in said
    assert verified("cassettes")["cassettes"][0]["verdict"] == "INCONCLUSIVE"
    assert provider.calls == []
