import sys

if __name__ == "__main__":
    match sys.argv[1:]:
        case ["hook", "run", client] if not client.startswith("-"):
            # A client waits for this at each prompt, and the command line takes long to load.
            from litmus.hooking.running import run

            run(client)
        case _:
            from litmus.cli import main

            main()
