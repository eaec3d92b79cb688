// The parts of OpenCode V1's plugin interface that jevctx uses.

export type Part = { id?: string; sessionID?: string; messageID?: string } & (
	| { type: "text"; text: string; synthetic?: boolean }
	| { type: "reasoning"; metadata?: Record<string, { signature?: string; redactedData?: string }> }
	| {
			type: "tool";
			callID: string;
			state: { status: string; output?: string; error?: string; metadata?: { outputPath?: string } };
	  }
	| { type: "step-start" | "step-finish" | "patch" | "compaction" | "file" }
);

export interface Message {
	info: { id: string; sessionID: string; role: "user" | "assistant" };
	parts: Part[];
}

export interface Input {
	directory: string;
	client: {
		session: { messages(request: { path: { id: string } }): Promise<{ data?: Message[] }> };
	};
}

export interface Hooks {
	tool: Record<
		string,
		{
			description: string;
			args: Record<string, unknown>;
			execute(args: unknown, context: { sessionID: string }): Promise<string>;
		}
	>;
	config(config: { command?: Record<string, { template: string; description: string }> }): Promise<void>;
	event(input: { event: { type: string; properties: { sessionID?: string } } }): Promise<void>;
	dispose(): Promise<void>;
	"tool.definition"(input: { toolID: string }, output: { jsonSchema?: unknown }): Promise<void>;
	"chat.message"(input: { sessionID: string }, output: { message: { id: string }; parts: Part[] }): Promise<void>;
	"command.execute.before"(
		input: { command: string; sessionID: string; arguments: string },
		output: { parts: Part[] },
	): Promise<void>;
	"experimental.session.compacting"(input: { sessionID: string }): Promise<void>;
	"experimental.chat.messages.transform"(input: object, output: { messages: Message[] }): Promise<void>;
	"experimental.chat.system.transform"(input: object, output: { system: string[] }): Promise<void>;
}
