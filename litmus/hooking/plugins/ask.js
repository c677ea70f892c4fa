// The recap that `session` is due, and the line for the user. On any error, nothing.
function askLitmus(session) {
  return new Promise((resolve) => {
    const child = execFile(COMMAND[0], COMMAND.slice(1), { timeout: TIMEOUT }, (_, printed) => {
      try {
        const { systemMessage, hookSpecificOutput } = JSON.parse(printed);
        resolve({ line: systemMessage, text: hookSpecificOutput.additionalContext });
      } catch {
        resolve();
      }
    });
    child.stdin.on("error", () => {}).end(session);
  });
}
