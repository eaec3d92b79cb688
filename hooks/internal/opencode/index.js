// jevctx for OpenCode. It edits outgoing requests only, so OpenCode's own history stays whole.
import { server } from "./v1.js";
import { setup } from "./v2.js";

export default { id: "jevctx", server, setup };
