// What was typed into the editor, kept for each entry of the browser's history, so that a reload or Back finds it again.

import { recall, remember } from "./stored.js";

const MOST_DRAFTS = 20;

/** @returns {[entry: string, text: string][]} */
const drafts = () => recall("drafts", []);

/** The name of the present entry. */
function entry() {
  if (!history.state?.entry) history.replaceState({ entry: String(Math.random()) }, "");
  return history.state.entry;
}

export const draftHere = () => drafts().find(([name]) => name === entry())?.[1];
export const latestDraft = () => drafts()[0]?.[1];

/** @param {string} text */
export function keepDraft(text) {
  remember("drafts", [[entry(), text], ...drafts().filter(([name]) => name !== entry())].slice(0, MOST_DRAFTS));
}
