"""Tokens that are known by their shape, wherever they stand. Each vendor publishes its prefix."""

import re
from collections.abc import Iterable

from litmus_redaction.matching import ALPHANUMERIC, Hit, Rule, before, compiled, rule
from litmus_redaction.rules.values import is_placeholder, looks_random

_PLAIN = "[A-Za-z0-9]"
_DASHED = r"[\w-]"
_DOTTED = r"(?:[\w-]|\.(?=[\w-]))"
_BASE64 = r"[\w+/=-]"
_HEX = "[0-9a-f]"

#: Whose token it is: its prefixes, the alphabet of the rest, and how long that is at least.
_SHAPES = {
    "OpenAI, Anthropic, OpenRouter, DeepSeek and others": ("sk-", _DASHED, 20),
    "other model providers": ("xai- pplx- csk- nvapi- tvly- tgp_v1_ jina_ pcsk_", _DASHED, 20),
    "Groq, Hugging Face, Replicate, Fireworks": ("gsk_ hf_ r8_ fw_", _PLAIN, 24),
    "LangSmith": ("lsv2_pt_ lsv2_sk_", _DASHED, 32),
    "Bedrock": ("ABSK bedrock-api-key-", _BASE64, 60),
    "Google": ("AIza ya29. GOCSPX- 1//0", _DOTTED, 28),
    "GitHub": ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", _DOTTED, 20),
    "GitLab": ("glpat- gldt- glft- glrt- glcbt- glimt- glptt- gloas- glsoat-", _DOTTED, 20),
    "GitLab agents and runners": ("glagent- GR1348941", _DASHED, 20),
    "Atlassian": ("ATATT3 ATCTT3 ATBB", _BASE64, 24),
    "Slack": ("xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", _DASHED, 10),
    "Stripe": ("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", _BASE64, 20),
    "ElevenLabs and others": ("sk_", _PLAIN, 32),
    "Square": ("sq0csp- sq0atp-", _DASHED, 22),
    "Shopify": ("shpat_ shpca_ shppa_ shpss_", _PLAIN, 32),
    "npm, RubyGems": ("npm_ rubygems_", _PLAIN, 24),
    "PyPI": ("pypi-AgE", _DASHED, 50),
    "Docker Hub": ("dckr_pat_ dckr_oat_", _DASHED, 20),
    "JFrog": ("AKCp cmVmdGtu", _PLAIN, 50),
    "SendGrid": ("SG.", _DOTTED, 60),
    "Brevo": ("xkeysib- xsmtpsib-", _DASHED, 60),
    "Mailgun": ("key-", _HEX, 32),
    "DigitalOcean": ("dop_v1_ doo_v1_ dor_v1_", _HEX, 64),
    "Databricks": ("dapi", _HEX, 32),
    "Vault": ("hvs. hvb. hvr.", _DASHED, 24),
    "Doppler": ("dp.st. dp.pt. dp.ct. dp.sa.", _DOTTED, 40),
    "1Password": ("ops_eyJ", _BASE64, 40),
    "age": ("AGE-SECRET-KEY-1", _PLAIN, 50),
    "Grafana": ("glsa_ glc_", _BASE64, 32),
    "Sentry": ("sntrys_ sntryu_", _BASE64, 40),
    "New Relic": ("NRAK- NRII-", _DASHED, 24),
    "Sonar": ("sqp_ squ_ sqa_", _HEX, 40),
    "Supabase, PlanetScale": ("sbp_ sb_secret_ pscale_tkn_ pscale_pw_", _DASHED, 24),
    "Mapbox": ("sk.eyJ", _DOTTED, 40),
    "Neon": ("npg_", _PLAIN, 12),
    "Fly.io": ("fo1_ fm1r_ fm2_", _BASE64, 40),
    "Heroku, Netlify, Render, Pulumi": ("HRKU- nfp_ rnd_ pul-", _DASHED, 28),
    "Tailscale": ("tskey-", _DASHED, 20),
    "CircleCI, Buildkite": ("CCIPAT_ bkua_", _DASHED, 36),
    "Linear, Notion, Figma, Postman": ("lin_api_ ntn_ figd_ PMAK-", _DASHED, 32),
    "HubSpot, PostHog": ("pat-na1- pat-eu1- phx_", _DASHED, 32),
}
#: Shapes that are more than a prefix and a length: their kind, cues and pattern.
_PATTERNS = (
    ("key", "akia|asia|abia|acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("jwt", "eyj", r"eyJ[\w-]{6,8000}+\.[\w-]{6,}+(?:\.[\w-]*+)(?:\.[\w-]++){0,2}"),
    ("key", "$2a$|$2b$|$2y$", r"\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}"),
    (
        "key",
        "$apr1$|$1$|$5$|$6$|$y$|$argon2",
        r"\$(?:apr1|[156y]|argon2i?d?)\$[\w./+=,$]{28,200}",
    ),
)

#: A letter or digit before a token belongs to it, unless it ends a URL's escape or a colour.
_JOINED = re.compile(rb"[A-Za-z0-9]\Z")
_SEPARATE = re.compile(rb"(?:%[0-9A-F]{2}|\[[\d;]*m|\\[a-z]|/bot)\Z")
_DIGIT = re.compile(rb"\d")
_LONG_RUN = re.compile(rb"\d{9}|[a-z\d]{20}")
_JUDGED_BYTES = 100
_BLOB = re.compile(rb"[\w+/-]{48}")


def _stands_alone(text: bytes, start: int) -> bool:
    """Long base64, such as an image or an encrypted item, spells every short prefix by chance."""
    lead = before(text, start, 48)
    if _JOINED.search(lead) and not _SEPARATE.search(lead):
        return False
    return not (_BLOB.fullmatch(lead) and looks_random(lead))


def _is_generated(rest: bytes) -> bool:
    if looks_random(rest):
        return True
    if not _DIGIT.search(rest) or is_placeholder(rest):
        return False
    is_mixed = not rest.islower() and not rest.isupper()
    return is_mixed or bool(_LONG_RUN.search(rest))


def _shape(kind: str, cues: str, pattern: str) -> Rule:
    def find(text: bytes, at: int) -> Iterable[Hit]:
        match = compiled(pattern).match(text, at) if _stands_alone(text, at) else None
        return (Hit(kind, *match.span()),) if match else ()

    return Rule(tuple(cues.split("|")), find)


def _prefixed(prefixes: str, alphabet: str, shortest: int) -> Rule:
    either = "|".join(map(re.escape, prefixes.split()))
    pattern = rf"(?:{either})({alphabet}{{{shortest},}}+)"

    def find(text: bytes, at: int) -> Iterable[Hit]:
        token = compiled(pattern)
        head = token.match(text, at, at + _JUDGED_BYTES)
        if not (head and _stands_alone(text, at) and _is_generated(head[1])):
            return ()
        whole = token.match(text, at) or head
        return (Hit("key", *whole.span()),)

    return Rule(tuple(prefixes.split()), find)


RULES = (
    *(_prefixed(*shape) for shape in _SHAPES.values()),
    *(_shape(*shape) for shape in _PATTERNS),
    # These have their mark in the middle: Telegram, Entra ID, Terraform Cloud, Mailchimp, Discord.
    rule("key", ":aa", r"\d{8,10}:AA[\w-]{32,34}(?![\w-])", back=b"0123456789"),
    rule("key", "q~", r"[\w~.]{3}\dQ~[\w~.-]{31,34}", back=ALPHANUMERIC + b"_~."),
    rule("key", ".atlasv1.", r"\w{14}\.atlasv1\.[\w=-]{60,}", back=ALPHANUMERIC),
    rule("key", "-us", r"[0-9a-f]{32}-us\d{1,2}\b", back=ALPHANUMERIC),
    rule(
        "key",
        ".g|.x|.y|.z",
        r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,40}",
        back=ALPHANUMERIC,
        accept=looks_random,
    ),
)
