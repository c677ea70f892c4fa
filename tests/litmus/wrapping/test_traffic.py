"""Where a wrapped program's traffic and keys go, and what of it is stored."""

import shutil
from pathlib import Path

import httpx
import pytest

import litmus as api
from litmus.wrapping.proxying import run_proxy
from litmus_format.bundles import open_cassette
from litmus_proxy.command_route import CommandRoute
from litmus_proxy.providers import api_of
from litmus_proxy.tap import Tap
from support import Word, every_byte, forge, litmus, need, only_run, script
from support.internet import Internet
from support.upstream import Upstream, certificate_for, speaking

pytestmark = pytest.mark.slow

#: Each argument is a URL, in which `$NAME` is a variable. It prints each answer's status.
CALLS = """
import os, sys, httpx
body = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "MARK"}]}
for url in sys.argv[1:]:
    try:
        print(httpx.post(os.path.expandvars(url), json=body, timeout=60).status_code)
    except httpx.TransportError:
        print("failed")
"""
CHAT, MESSAGES = "/chat/completions", "/v1/messages"


def record(flags, *urls, **options):
    return litmus("record", flags, "--", *script(CALLS), *urls, **options)


def stored():
    return [exchange.url for exchange in open_cassette(only_run()).exchanges]


@pytest.fixture
def internet():
    with Internet() as every_host:
        yield every_host


@pytest.fixture
def local():
    with Upstream(speaking()) as server:
        yield server


def test_only_model_calls_are_stored_and_the_rest_goes_out_as_it_would_have(internet, local):
    models = [f"https://api.anthropic.com{MESSAGES}", f"http://lan.test:8000/v1{CHAT}", f"{local.url}/v1{CHAT}"]
    others = ["https://registry.test/", "http://mirror.test/a", "https://api.anthropic.com/api/event_logging/batch"]
    done = record("--allow-live", *models, *others, f"{local.url}/health", env=internet.environment)
    assert done.stdout.split() == ["200"] * 3 + ["404"] * 4
    assert stored() == models
    assert len(internet.calls) == 5
    assert not [call for call in internet.calls + local.calls if "proxy-authorization" in call.headers]
    assert done.stderr.splitlines()[-1] == f"litmus: recorded 3 model calls in {only_run()}"
    assert str(only_run()) in done.stderr.splitlines()[0]

    internet.calls.clear()
    again = litmus("replay cassettes --", *script(CALLS), *models, *others, env=internet.environment)
    assert again.stdout.split() == ["200"] * 3 + ["403"] * 3
    assert not internet.calls


def test_the_stand_in_answers_every_model_call_and_leaves_only_the_users_own_servers_in_reach(internet, local):
    models = [f"https://gateway.test/v1{CHAT}", f"{local.url}/v1{CHAT}", f"$OPENAI_BASE_URL{CHAT}"]
    others = [
        "https://registry.test/",
        "https://auth.openai.com/token",
        f"{local.url}/health",
        f"{local.url}/completion",
    ]
    done = record("--stand-in faithful", *models, *others, env=internet.environment | {"NO_PROXY": "*"})
    assert done.stdout.split() == ["200", "200", "200", "403", "failed", "404", "404"]
    assert not internet.calls
    assert [call.path for call in local.calls] == ["/health"]


def test_a_web_applications_path_that_looks_like_a_models_is_not_stored(local):
    program = script(
        f"import httpx; print(httpx.post('{local.url}/api/v1/messages', json={{'to': 'ada'}}).status_code)"
    )
    local.behave = lambda call: call.reply({})
    assert litmus("record --allow-live --", *program).stdout == "200\n"
    assert stored() == []


@pytest.mark.parametrize("model", ["--allow-live", "--stand-in faithful"])
def test_a_server_of_the_users_own_keeps_its_own_certificate(model, tmp_path):
    context, trusted = certificate_for("localhost", tmp_path)
    with Upstream(lambda call: call.reply(b"mine"), context) as own:
        done = litmus("record", model, "-- curl -sS --cacert", trusted, f"https://localhost:{own.server_port}")
    assert done.stdout == "mine"


def test_a_closed_port_does_not_seem_to_answer():
    with Upstream(speaking()) as gone:
        pass
    assert record("--allow-live", f"{gone.url}/health").stdout == "failed\n"


@pytest.mark.parametrize(
    ("users", "childs"),
    [
        (".corp.test, localhost", [".corp.test"]),
        ("*", []),
        (".anthropic.com,api.openai.com,.googleapis.com,git.test", ["git.test"]),
    ],
)
def test_the_users_no_proxy_is_kept_where_it_hides_no_model(users, childs):
    program = script("import os; print(os.environ['NO_PROXY'])")
    assert litmus("record --allow-live --", *program, env={"no_proxy": users}).stdout.split(",")[:-1] == childs


def test_an_endpoint_in_a_dotenv_file_is_recorded_and_no_variable_hides_it(internet):
    Path(".env").write_text(
        "AZURE_KEYVAULT_BASE_URL=https://app.test\nexport OPENAI_BASE_URL='https://gateway.test/v1'\n"
    )
    urls = [f"https://gateway.test/v1{CHAT}", f"https://app.test/v1{CHAT}", "https://gateway.test/mcp"]
    assert "traffic to app.test" in record("--allow-live", *urls, env=internet.environment).stderr
    assert stored() == urls[:1]
    assert (
        litmus("record --allow-live --", *script("import os; print('OPENAI_BASE_URL' in os.environ)")).stdout
        == "False\n"
    )


def test_each_key_goes_to_its_own_api_and_the_recording_replays_without_the_variables(local):
    urls = [f"$OPENAI_BASE_URL{CHAT}", f"$ANTHROPIC_BASE_URL{MESSAGES}"]
    with Upstream(speaking()) as gateway:
        record(f"--allow-live --base-url {local.url}/v1", *urls, env={"ANTHROPIC_BASE_URL": f"{gateway.url}/team"})
    assert [call.path for call in local.calls] == [f"/v1{CHAT}"]
    assert [call.path for call in gateway.calls] == [f"/team{MESSAGES}"]
    assert litmus("replay cassettes --", *script(CALLS), *urls).stdout.split() == ["200", "200"]


@pytest.mark.parametrize(
    ("flags", "keys", "statuses"),
    [
        ("", ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"], ["403", "403", "200"]),
        ("", ["ANTHROPIC_API_KEY"], ["failed", "200", "200"]),
        ("--api openai", ["ANTHROPIC_API_KEY"], ["200", "failed", "200"]),
        ("--api openai --api anthropic", [], ["200", "200", "200"]),
    ],
)
def test_a_base_url_whose_api_is_in_doubt_gets_no_key(local, flags, keys, statuses):
    urls = [f"$OPENAI_BASE_URL{CHAT}", f"$ANTHROPIC_BASE_URL{MESSAGES}", f"$LITMUS_BASE_URL{CHAT}"]
    done = record(f"--allow-live --base-url {local.url} {flags}", *urls, env=dict.fromkeys(keys, "made-up"))
    assert done.stdout.split() == statuses
    assert ("--api" in done.stderr) == ("403" in statuses)


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("http://localhost:11434/v1/", "openai"),
        ("https://api.deepseek.com", "openai"),
        ("https://api.deepseek.com/anthropic", "anthropic"),
        ("https://api.anthropic.com/v1", "anthropic"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "openai"),
        ("https://generativelanguage.googleapis.com", "gemini"),
        ("https://openrouter.ai/api", None),
        ("http://localhost:4000", None),
    ],
)
def test_what_a_base_url_shows_of_its_api(url, named):
    assert api_of(url) == named


def test_the_port_alone_gives_no_use_of_the_proxy_or_of_a_replay(local):
    route = CommandRoute(f"{local.url}/v1")
    with forge.recording() as recorder, run_proxy() as proxy, proxy.listen(route, Tap(recorder)) as listener:
        port = f"127.0.0.1:{listener.port}"
        for guess in (f"/v1{CHAT}", f"/{'0' * 24}/v1{CHAT}"):
            assert httpx.post(f"http://{port}{guess}", json={"model": "m"}).status_code == 403
        for login in ("", "litmus:guess@"):
            assert httpx.post(f"{local.url}/v1{CHAT}", proxy=f"http://{login}{port}").status_code == 407
            with pytest.raises(httpx.ProxyError, match="407"):
                httpx.get(local.url.replace("http:", "https:"), proxy=f"http://{login}{port}")
        assert local.accepted == 0
        httpx.post(listener.base_url + CHAT, json={"messages": [{"content": listener.url}]})
    assert len(open_cassette(Path("made.cassette.jsonl")).exchanges) == 1
    assert httpx.URL(listener.url).password.encode() not in every_byte(".")
    with pytest.raises(api.Diverged, match="Unused"), api.replay("made.cassette.jsonl") as playing:
        assert httpx.post(httpx.URL(playing.base_url).copy_with(path=f"/v1{CHAT}")).status_code == 403


def test_a_quiet_connection_is_kept_for_longer_than_a_day():
    with run_proxy() as proxy, proxy.listen(CommandRoute(), None) as listener, httpx.Client() as http:
        http.get(f"http://127.0.0.1:{listener.port}/")
        (handler,) = proxy._engine.result()._server.connections.values()
        assert handler.timeout_watchdog.timeout > 86_400


def test_nodes_fetch_is_recorded_and_its_other_calls_pass(internet, local):
    need(shutil.which("node"), "Node is not installed")
    Path("agent.mjs").write_text(
        'const body = JSON.stringify({model: "m", messages: [{role: "user", content: "MARK"}]});\n'
        'for (const url of process.argv.slice(2)) console.log((await fetch(url, {method: "POST", body})).status);\n'
    )
    urls = [f"https://api.openai.com/v1{CHAT}", f"{local.url}/v1{CHAT}", "https://registry.test/"]
    assert litmus("record --allow-live -- node agent.mjs", *urls, env=internet.environment).stdout.split() == [
        "200",
        "200",
        "404",
    ]
    assert stored() == urls[:2]
    assert litmus("replay cassettes -- node agent.mjs", *urls).stdout.split() == ["200", "200", "403"]
    assert litmus("record --stand-in faithful -- node -p", Word("1 + 1")).stdout == "2\n"


def test_the_last_line_gives_the_likely_cause_of_an_empty_recording(internet):
    def last_line(*command, code=0):
        done = litmus("record --allow-live --", *command, env=internet.environment, code=code)
        assert "no model call was recorded" in done.stderr.splitlines()[-1]
        return done.stderr

    assert "gateway.test, give --allow-host" in last_line(*script(CALLS), f"https://gateway.test/v1{CHAT}")
    assert "(exit 1)" in last_line("false", code=1)
    own_roots = f"import httpx, ssl\nhttpx.get('https://api.openai.com', verify=ssl.create_default_context(cafile='{internet.roots}'))"
    quiet = script(f"import contextlib\nwith contextlib.suppress(Exception): exec({own_roots!r})")
    assert "certificate for api.openai.com" in last_line(*quiet)


def test_a_proxy_that_litmus_cannot_go_through_is_refused_at_the_start():
    assert "ALL_PROXY" in litmus("record --allow-live -- true", env={"ALL_PROXY": "socks5://127.0.0.1:1"}, code=2).said
    assert not Path("cassettes").exists()


def test_a_strangers_cassette_sets_no_variable_but_a_base_url():
    with forge.recording() as recorder:
        recorder.note(
            "setup", {"endpoints": {"PYTHONSTARTUP": "http://a.test/x", "OPENAI_BASE_URL": "http://a.test/v1"}}
        )
    with api.replay("made.cassette.jsonl") as playing:
        assert "PYTHONSTARTUP" not in playing.environment
        assert playing.environment["OPENAI_BASE_URL"].endswith("/v1")
