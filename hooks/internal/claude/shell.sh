# Claude Code's shell reads this before each command. It undoes what jevctx set to route the session's own requests.
jevctx_restore() {
	[ -n "$2" ] && [ "$2" = "${JEVCTX_PROXY_URL-}" ] || return 0
	if [ -n "${JEVCTX_OWN_URL-}" ]; then export "$1=$JEVCTX_OWN_URL"; else unset "$1"; fi
}
jevctx_restore ANTHROPIC_BASE_URL "${ANTHROPIC_BASE_URL-}"
jevctx_restore ANTHROPIC_BEDROCK_BASE_URL "${ANTHROPIC_BEDROCK_BASE_URL-}"
jevctx_restore ANTHROPIC_VERTEX_BASE_URL "${ANTHROPIC_VERTEX_BASE_URL-}"
jevctx_restore ANTHROPIC_FOUNDRY_BASE_URL "${ANTHROPIC_FOUNDRY_BASE_URL-}"
unset -f jevctx_restore
[ -z "${JEVCTX_OWN_RESOURCE-}" ] || export ANTHROPIC_FOUNDRY_RESOURCE="$JEVCTX_OWN_RESOURCE"
[ "${CLAUDE_CODE_GATEWAY_HINT_HEADERS-}" != yEs ] || unset CLAUDE_CODE_GATEWAY_HINT_HEADERS
[ "${CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING-}" != yEs ] || unset CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING
unset JEVCTX_PROXY_URL JEVCTX_OWN_URL JEVCTX_OWN_RESOURCE JEVCTX_CLAUDE_PLUGIN JEVCTX_CLAUDE_SESSION
