"""Usage: python -m fuzz.run TARGET [libFuzzer flags]. A finding is saved under build/fuzz/."""

import sys
from pathlib import Path

import atheris

_PACKAGES = ["litmus_conversation", "litmus_format", "litmus_suites", "litmus_verifier"]

with atheris.instrument_imports(include=_PACKAGES):
    from fuzz.targets import TARGETS, seeds

if __name__ == "__main__":
    target, *flags = sys.argv[1:]
    corpus = Path("build", "fuzz", target)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-artifact_prefix={corpus}-", "-timeout=10", "-rss_limit_mb=1024", "-verbosity=0"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *options, "-print_final_stats=1", *flags], TARGETS[target]
    )
    atheris.Fuzz()
