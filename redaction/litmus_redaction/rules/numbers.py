"""Numbers that their shape gives away: phones, cards, accounts, identities and public addresses.

A shape that ids or versions may have too is also checked, by `phonenumbers` or `python-stdnum`.
"""

import re
from collections.abc import Callable, Iterable
from importlib import import_module
from ipaddress import ip_address, ip_network

from litmus_redaction.matching import Hit, Rule, before, compiled

#: Given a value, and the few bytes before it.
_Check = Callable[[str, bytes], bool]

_JOINED_BEFORE = re.compile(rb"(?:[\w+]|\w[.-]|[\s:,\[]-)\Z")
_JOINED_AFTER = re.compile(rb"\w|[.-]\d")
_NAMED_AN_ID = re.compile(
    rb"(?i)(?:id|ids|order|trace|span|seed|serial|tracking|invoice|ticket|build|sku|isbn|part|nonce"
    rb"|hash|size|bytes|offset|inode|version|ref|model|ports?)(?:[ _]?(?:number|no))?\W{0,5}\Z"
)

_VERSION = re.compile(
    rb"(?i)(?:(?:version\w*|\bver|\bv|release|build|firmware|section|clause|chapter|\boid|rfc ?\d+"
    rb"|upgraded? to|bump\w*(?: \S+)? (?:from|to))\W{0,5}|[=~<>!]= ?|\^|\xc2\xa7 ?|[a-z]/)\Z"
)
_NETWORK = re.compile(
    rb"(?i)(?:\bip|ip\b|ipv4|addr|host|server|ssh|ping|inet|\bdns|client|remote|peer|connect|://)"
    rb"[^\n]{0,24}\Z"
)
#: Unlike `is_private`, these leave out the ranges for examples, as the rule for e-mail does.
_LOCAL = (
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16"
)
_NOT_PUBLIC = [ip_network(each) for each in (*_LOCAL.split(), "198.18.0.0/15", "224.0.0.0/3")]
_RESOLVERS = re.compile(
    r"8\.8\.[48]\.[48]|1\.[01]\.[01]\.1|9\.9\.9\.9|208\.67\.22[02]\.22[02]|2001:4860:4860:.*"
    r"|2606:4700:4700:.*"
)
# The parts of a version or a section's number are seldom larger.
_SMALL_PART = 31


def _is_public(value: str, lead: bytes) -> bool:
    try:
        address = ip_address(value)
    except ValueError:
        return False
    if _RESOLVERS.fullmatch(value) or any(address in network for network in _NOT_PUBLIC):
        return False
    if address.version == 6:
        return True
    if _VERSION.search(lead) or value.endswith(".0"):
        return False
    parts = address.packed
    if parts[0] > _SMALL_PART or sum(part > _SMALL_PART for part in parts) > 1:
        return True
    return bool(_NETWORK.search(lead))


def _is_phone(value: str, lead: bytes) -> bool:
    import phonenumbers

    try:
        number = phonenumbers.parse(value)
    except phonenumbers.NumberParseException:
        return False
    is_varied = not value.endswith("00000")
    if value[1:].isdigit():  # it may be a sum, or a line of a diff
        return phonenumbers.is_possible_number(number) and lead[-1:] in b"\"' :=,(" and is_varied
    is_date_or_decimal = re.match(r"\+(?:\d{4}-\d\d-\d\d|\d+\.\d+$|\d{4})", value)
    return phonenumbers.is_possible_number(number) and not is_date_or_decimal


def _is_no_id(value: str, lead: bytes) -> bool:
    return not _NAMED_AN_ID.search(lead) and len(set(value) - set(" .-")) > 1


def _is_no_version(value: str, lead: bytes) -> bool:
    return not _VERSION.search(lead)


def _valid(module: str) -> _Check:
    def check(value: str, lead: bytes) -> bool:
        number = re.sub("[ -]", "", value)
        return _is_no_id(value, lead) and import_module(f"stdnum.{module}").is_valid(number)

    return check


def _shape(kind: str, shape: str, check: _Check) -> Rule:
    def find(text: bytes, at: int) -> Iterable[Hit]:
        match = compiled(shape).match(text, at)
        if not match or _JOINED_AFTER.match(text, match.end()):
            return ()
        lead = before(text, at, 40)
        if _JOINED_BEFORE.search(lead[-2:]) or not check(match[0].decode(), lead):
            return ()
        return (Hit(kind, *match.span()),)

    return Rule((), find, shape)


RULES = (
    _shape("ip", r"\b\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}\b", _is_public),
    _shape(
        "ip", r"\b2[0-9a-f]{3}:[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){1,5}:[0-9a-f]{1,4}\b", _is_public
    ),
    _shape("phone", r"\+[1-9](?:[ .-]?\(?\d\)?){7,14}", _is_phone),
    _shape("phone", r"(?:\([2-9]\d\d\) ?|\b(?:1-)?[2-9]\d\d-)[2-9]\d\d-\d{4}\b", _is_no_id),
    _shape("phone", r"\b[2-9]\d\d\.[2-9]\d\d\.\d{4}\b", _is_no_version),
    _shape("phone", r"\b0[5789]0-\d{4}-\d{4}\b|\b010-\d{4}-\d{4}\b|\b07\d{3} \d{6}\b", _is_no_id),
    _shape("card", r"\b(?:[45]\d|2[2-7]|35|6[0245])\d\d(?:[ -]?\d{4}){3}\b", _valid("luhn")),
    _shape("card", r"\b[45]\d{3}(?: \d{4}){3}\b", _is_no_id),
    _shape("card", r"\b3[0467]\d\d[ -]?\d{6}[ -]?\d{4,5}\b", _valid("luhn")),
    _shape("bank", r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b", _valid("iban")),
    # Those of South Korea, the United States, Brazil and the United Kingdom are known by shape.
    _shape("identity", r"\b\d\d[01]\d[0-3]\d-[1-4]\d{6}\b", _is_no_id),
    _shape("identity", r"\b\d{3}-\d\d-\d{4}\b|\b\d{3}\.\d{3}\.\d{3}-\d\d\b", _is_no_id),
    _shape("identity", r"\b[A-Z]{2} \d\d \d\d \d\d [A-D]\b", _is_no_id),
    _shape("identity", r"\b[1-8]\d{5}(?:19|20)\d{9}[\dX]\b", _valid("cn.ric")),
    _shape("identity", r"\b\d{8}-?[G-Z]\b", _valid("es.dni")),
    _shape("identity", r"\b[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]\b", _valid("it.codicefiscale")),
    _shape("identity", r"\b[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d\b", _valid("mx.curp")),
)
