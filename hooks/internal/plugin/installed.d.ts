// `jevctx install` writes installed.js beside each plugin.

/** The command that answers one event. */
export const command: [string, ...string[]];
export const host: string;
/** The store's folder at the time of installation. */
export const store: string;
