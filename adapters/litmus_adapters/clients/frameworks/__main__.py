"""`python __main__.py MODULE ORDERS`: run one module of this folder, as part of a package."""

import json
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    orders = json.loads(sys.argv[2])
    package = ModuleType("litmus_frameworks")
    package.__path__ = [str(Path(__file__).parent)]
    sys.modules[package.__name__] = package
    sys.path[0] = orders["project"]
    serving = import_module(f"{package.__name__}.serving")
    serving.serve(import_module(f"{package.__name__}.{sys.argv[1]}").FrameworkAgent, orders)
