"""An API key and a subscription, each against a TLS mock with a made-up name and login."""

import base64
import json
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support import every_byte, litmus, verified
from support.upstream import Upstream, certificate_for, resolving, speaking

pytestmark = pytest.mark.usefixtures("clients")

ONE = "record --allow-live --profile opaque-task-contract --repetitions 1 --adapter"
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
    with Upstream(speaking(), context) as upstream:
        upstream.flag = f"--base-url https://models.test:{upstream.server_port}"
        upstream.env = resolving(tmp_path / "dns") | {
            "SSL_CERT_FILE": str(trusted),
            "LITMUS_CONFIG_DIR": str(tmp_path / "config"),
        }
        yield upstream


def assert_passed_without_storing(provider, credential):
    assert [(c["source"], c["verdict"]) for c in verified("cassettes")["cassettes"]] == [("live", "PASS")] * 2
    assert provider.calls[-1].headers["authorization"] == f"Bearer {credential}"
    assert credential.encode() not in every_byte("cassettes")


@pytest.mark.parametrize("flags", ["codex-cli", "codex-cli --client-config model_provider=openai", "opencode-cli"])
def test_an_api_key(provider, flags):
    litmus(ONE, flags, f"{provider.flag}/v1", env=provider.env | {"OPENAI_API_KEY": KEY})
    assert_passed_without_storing(provider, KEY)


@pytest.mark.parametrize("adapter", LOGINS)
def test_a_home_that_is_logged_in_is_used_in_place(provider, adapter):
    name, login = LOGINS[adapter]
    file = Path("home", name)
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(login))
    base = provider.flag + "/v1" * (adapter != "claude-code")
    litmus(ONE, adapter, base, "--client-home home", env=provider.env)
    assert_passed_without_storing(provider, TOKEN)
    assert json.loads(file.read_text()) == login


def test_litmus_login_keeps_the_clients_own_login_for_later_runs(provider):
    assert "litmus login codex-cli" in litmus(ONE, "codex-cli", env=provider.env, code=2).said
    assert not Path("cassettes").exists()
    litmus("login codex-cli -- --with-api-key", env=provider.env, input=KEY)
    litmus(ONE, "codex-cli", f"{provider.flag}/v1", env=provider.env)
    assert_passed_without_storing(provider, KEY)


def test_an_upstream_that_is_not_trusted_gets_no_key(provider):
    env = provider.env | {"OPENAI_API_KEY": KEY, "SSL_CERT_FILE": ""}
    assert "ertificate" in litmus(ONE, "codex-cli --boundary none", f"{provider.flag}/v1", env=env).said
    assert verified("cassettes")["cassettes"][0]["verdict"] == "INCONCLUSIVE"
    assert provider.calls == []
