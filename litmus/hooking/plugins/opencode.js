// Written by `litmus hook write`. After a compaction, it gives the agent your words back.
import { execFile } from "node:child_process";

export const LitmusRecap = async ({ client }) => {
  // For each session, the recap of its last compaction, until a message of the user's stores it.
  const due = new Map();

  async function recapOf(id) {
    try {
      const { data: info } = await client.session.get({ path: { id } });
      const { data: messages } = await client.session.messages({ path: { id } });
      const recap = await askLitmus(JSON.stringify({ info, messages }));
      if (recap) client.tui.showToast({ body: { message: recap.line, variant: "info" } }).catch(() => {});
      return recap?.text;
    } catch {}
  }

  // It goes before the message's own parts, so that the user has the last word.
  const partOf = (message, text) => ({
    id: `prt_000000000000${message.id.slice(-14)}`,
    sessionID: message.sessionID,
    messageID: message.id,
    type: "text",
    synthetic: true,
    text,
  });

  return {
    event: async ({ event }) => {
      const id = event.properties?.sessionID;
      if (event.type === "session.compacted") due.set(id, recapOf(id));
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const text = await due.get(sessionID);
      if (!text) return;
      parts.unshift(partOf(message, text));
      due.set(sessionID, undefined);
    },

    // In mid-turn there is no new message to store it in, so each request gets it until there is.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const id = messages.find(({ info }) => info.summary === true)?.info.sessionID;
      if (!id) return;
      if (!due.has(id)) due.set(id, recapOf(id)); // it compacted before this process began
      const text = await due.get(id);
      const last = messages.findLast(({ info }) => info.role === "user");
      if (text && last) last.parts = [partOf(last.info, text), ...last.parts];
    },
  };
};
