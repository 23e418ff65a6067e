name: My Company

# An IANA zone, such as Europe/Berlin. Schedules and daily limits go by it.
timezone: UTC

# For employees whose controls.yaml doesn't say otherwise.
defaults:
  mode: automatic

# The key is read from the controller's environment. Without it, steps that need no model still run.
# For a local model: {provider: openai, model: qwen3, url: "http://127.0.0.1:11434/v1", context_tokens: 32000}
models:
  default: {provider: anthropic, model: claude-sonnet-4-5, key: "env:ANTHROPIC_API_KEY"}
