"""Passwords in command lines."""

from litmus_redaction.matching import Rule, rule
from litmus_redaction.rules.values import (
    is_chosen,
    is_generated,
    is_made_up,
    is_password,
    looks_random,
)

#: One word of a command line, in quotes or not.
_ARGUMENT = r"[\"']?(?P<value>(?<=[\"'])[^\n\"']{1,300}(?=[\"'])|[^\s\"'`-][^\s\"'`]{0,300})"
#: The rest of one command, which a backslash may continue on the next line.
_FURTHER = r"(?:[^\n|;&]|(?<=\\)\n){0,400}?"


def _is_decoded(value: bytes) -> bool:
    return is_made_up(value) or is_generated(value, may_be_hex=False)


def _command(programs: str, flag: str) -> Rule:
    pattern = rf"(?:(?<![\w-])|(?<=un))(?:{programs})\w{{0,9}}(?= ){_FURTHER} {flag}{_ARGUMENT}"
    return rule("key", programs, pattern, accept=is_password)


RULES = (
    _command("curl|wget|http ", r"(?:-[a-zA-Z]{0,3}[uU] ?|--(?:proxy-)?user[ =])[\"']?[^\s:\"']*:"),
    _command("mysql|mariadb", "-p"),
    _command("sshpass|7z|unrar|rar ", "-p ?"),
    _command("smbclient|rpcclient|lftp", r"(?:-[uU] ?|--user[ =])[\"']?[^\s%,\"']+[%,]"),
    _command("xfreerdp|cmdkey", "/p(?:ass)?:"),
    _command("ssh-keygen", "-[NP] "),
    _command("snmp", "-[cAX] "),
    _command("vault ", r"(?:login|operator unseal) (?!\w+=)"),
    _command("wpa_passphrase", r"(?:\"[^\"\n]+\"|\S+) "),
    _command("security ", r"(?:add-\w+-password [^\n]{0,200}-w|unlock-keychain -p) "),
    rule("key", "net use", rf"net user? (?:\S+ ){{1,3}}?{_ARGUMENT}", accept=is_chosen),
    rule(
        "key", "auth |pass ", rf"(?:AUTH|PASS) (?:PLAIN |default )?{_ARGUMENT}", accept=is_made_up
    ),
    # Any program that is given a user.
    rule(
        "key",
        " -u | --user | --username ",
        rf" -[\w-]+ \S+{_FURTHER} -[pPw] {_ARGUMENT}",
        accept=is_chosen,
    ),
    # A router's configuration.
    rule(
        "key",
        "enable secret|password 0|password 7|secret 0|server community|pre-shared-key|key-string",
        r"[a-z-]+(?: secret| community)?(?: [07])? (?P<value>[^\s\"]{6,99})",
        accept=lambda value: is_made_up(value) or looks_random(value),
    ),
    rule("key", "sudo -s", rf"sudo -S{_FURTHER}<<< ?{_ARGUMENT}", accept=is_password),
    rule(
        "key",
        "assword",
        r"assword:?[ *]?\"\s+send (?:-- )?\"(?P<value>[^\s\"]+)",
        accept=is_password,
    ),
    _command("mongo|login -|docker login|podman login|az login|oc login", "-p "),
    _command("redis-cli|valkey-cli", "-a "),
    _command("sqlcmd|mosquitto_|ipmitool|zip|bcp ", "-P "),
    rule("key", " base64 -", r" base64 --?\w+\n(?P<value>[^\s\"]{8,300})", accept=_is_decoded),
    _command("codecov", "-t "),
    _command("ldap", "-w "),
    _command("openssl", r"(?:-pass\w* pass:|-k )"),
    _command("htpasswd", r"-\w*b\w* \S+ \S+ "),
    _command("secret set|put-parameter", r"(?:--body|-b|--value)[ =]"),
    _command("curl", r"(?:-b|--cookie) [\"']?[\w.-]+="),
    _command("rabbitmqctl", r"(?:add_user|change_password) \S+ "),
    rule(
        "key",
        "echo |printf ",
        rf"\w+ (?:-n |\S{{0,2}}%s\S{{0,3}} )?[\"']?(?:\w+:)?(?P<value>[^\s\"']{{1,300}})[\"']? ?"
        rf"(?:\|{_FURTHER}(?:password-stdin|with-token|passwd|sudo -S|secret (?:create|put)|kinit)"
        r"|>>? ?\S{0,60}(?i:pass|secret|token))",
        accept=is_password,
    ),
    # Oracle's `user/password@`.
    rule(
        "key",
        "jdbc:oracle:|sqlplus|sqlldr|expdp |impdp |rman |sqlcl |oracle.connect(|oracledb.connect(",
        rf"{_FURTHER}(?<=[:\s\"'=])\w{{1,60}}/(?P<value>[^\s\"'/]{{3,100}}?)@(?=[\w/(])(?![^\s\"/]*@)",
        accept=is_password,
    ),
)
