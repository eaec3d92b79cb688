# Claude Code's shell reads this before each command. It undoes what jevctx set to route the session's own requests.
if [ -n "${JEVCTX_PROXY_URL-}" ] && [ "${ANTHROPIC_BASE_URL-}" = "$JEVCTX_PROXY_URL" ]; then
	if [ -n "${JEVCTX_OWN_URL-}" ]; then export ANTHROPIC_BASE_URL="$JEVCTX_OWN_URL"; else unset ANTHROPIC_BASE_URL; fi
fi
[ "${CLAUDE_CODE_GATEWAY_HINT_HEADERS-}" != yEs ] || unset CLAUDE_CODE_GATEWAY_HINT_HEADERS
[ "${CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING-}" != yEs ] || unset CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING
unset JEVCTX_PROXY_URL JEVCTX_OWN_URL JEVCTX_CLAUDE_PLUGIN JEVCTX_CLAUDE_SESSION
