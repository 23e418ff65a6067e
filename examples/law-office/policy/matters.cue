#Employee: {
	abilities: [...("chat" | "file")]
	operations: "kb.article.create": verdict: "ask" | "deny"
}
