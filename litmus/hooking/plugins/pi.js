// Written by `litmus hook write`. After a compaction, it gives the agent your words back.
import { execFile } from "node:child_process";

export default (pi) => {
  pi.on("session_compact", async (_, { sessionManager, ui }) => {
    try {
      const records = [sessionManager.getHeader(), ...sessionManager.getBranch()];
      const recap = await askLitmus(records.map((each) => `${JSON.stringify(each)}\n`).join(""));
      if (!recap) return;
      pi.sendMessage({ customType: "litmus-recap", content: recap.text, display: false });
      // pi draws the conversation again once this handler has returned.
      setTimeout(() => ui.notify(recap.line, "info"), 100);
    } catch {}
  });
};
